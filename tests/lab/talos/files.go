// Package talos runs real Talos on the lab's machines: its own machined in container mode, with containerd, the
// kubelet and pods. docs/lab-talos.md says what is real in it and what is not.
package talos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// The folders of [Files].
const (
	rootDir   = "root"
	imagesDir = "images"
)

// Files is the folder of a node's root file system, and of the images that it pulls.
var Files tools.Tool = files{}

// Debug information and inlining would make these large builds much longer.
var quickBuild = []string{"all=-dwarf=false -l"}

// The programs that the files are made of.
var (
	machined   = staticModule("machined", "talos", "github.com/siderolabs/talos/internal/app/machined")
	containerd = staticModule("containerd", "containerd", "github.com/containerd/containerd/v2/cmd/containerd")
	shim       = staticModule("containerd-shim-runc-v2", "containerd", "github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2")
	flanneld   = tools.Module{Name: "flanneld", Dir: "tests/lab/tools/podnetwork", Package: "github.com/flannel-io/flannel", GCFlags: quickBuild}
	coreDNS    = tools.Module{Name: "coredns", Dir: "tests/lab/tools/podnetwork", Package: "./coredns", GCFlags: quickBuild}
	helper     = tools.Checkout{Name: "labtalos", Dir: "tests/lab/talos/cmd/labtalos", Static: true}
	web        = tools.Checkout{Name: "web", Dir: "tests/lab/talos/cmd/web", Static: true}
	debian     = tools.Debian{Name: "talos-debs", Packages: []string{
		"busybox-static", "containernetworking-plugins", "iptables", "mount", "nftables", "runc",
		"libip4tc2", "libip6tc2", "libmnl0", "libnetfilter-conntrack3", "libnfnetlink0", "libnftnl11", "libxtables12",
	}}
	kubernetesVersions = []string{tools.OldKubernetesVersion, tools.KubernetesVersion}
)

// staticModule has Talos's own build settings. machined must be static, since it is also apid and trustd, each alone
// in a container.
func staticModule(name, dir, pkg string) tools.Module {
	return tools.Module{
		Name: name, Dir: "tests/lab/tools/" + dir, Package: pkg, Tags: "tcell_minimal,grpcnotrace", Static: true, GCFlags: quickBuild,
	}
}

// kubernetes is the folder of one release's programs.
func kubernetes(version string) tools.Conda {
	return tools.Conda{Name: "kubernetes-" + version, Packages: []string{"kubernetes-server=" + version, "kubernetes-node=" + version}, File: "bin"}
}

// parts holds the path of each program, by its name.
type parts map[string]string

func (p parts) of(tool tools.Tool, below ...string) string {
	return filepath.Join(p[tool.Command()], filepath.Join(below...))
}

type files struct{}

func (files) Command() string { return "talos-files" }

func (f files) Provide(ctx context.Context) (string, error) {
	if err := checkHost(); err != nil {
		return "", err
	}
	needs := []tools.Tool{debian, machined, containerd, shim, flanneld, coreDNS, tools.Etcd, tools.Talosctl, tools.Rclone, helper, web}
	for _, version := range kubernetesVersions {
		needs = append(needs, kubernetes(version))
	}
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	key, err := tools.ContentKey(filepath.Join(root, "tests", "lab", "talos"))
	if err != nil {
		return "", err
	}
	p := parts{}
	for _, tool := range needs {
		if p[tool.Command()], err = tool.Provide(ctx); err != nil {
			return "", fmt.Errorf("%s: %w", tool.Command(), err)
		}
		// The path of a cached tool changes with its version. The source of the others is in the key.
		if _, own := tool.(tools.Checkout); !own {
			key += p.of(tool)
		}
	}
	return tools.Cached(ctx, f.Command(), key, func(dir string) error {
		tools.Sayf("laying out Talos's file system and images in %s", dir)
		return errors.Join(p.writeRoot(filepath.Join(dir, rootDir)), p.writeImages(filepath.Join(dir, imagesDir)))
	})
}

// checkHost comes before the builds, which take long.
func checkHost() error {
	if os.Geteuid() != 0 {
		return errors.New("real Talos needs root, to give each machine a user namespace with 65,537 ids and cgroups of its own; " +
			"run this as root, or try `make demo`, which needs none")
	}
	if runtime.GOARCH != "amd64" {
		return errors.New("the lab lays out real Talos only for amd64")
	}
	cgroups, err := NewCgroups()
	if err != nil {
		return err
	}
	return cgroups.Remove()
}
