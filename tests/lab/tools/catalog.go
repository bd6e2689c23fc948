package tools

import "runtime"

// The versions that the lab runs. A stand-in node runs this kube-apiserver whatever version its config names.
const (
	TalosVersion      = "1.12.6"
	KubernetesVersion = "1.34.3"
	// OldKubernetesVersion is the other one that real Talos can pull, to upgrade from.
	OldKubernetesVersion = "1.33.4"
	RcloneVersion        = "1.73.3"
	pulumiVersion        = "3.277.0"
)

const (
	talosRelease      = "https://github.com/siderolabs/talos/releases/download/v" + TalosVersion
	kubernetesRelease = "https://dl.k8s.io/release/v" + KubernetesVersion + "/bin/linux/" + runtime.GOARCH
)

// Real programs.
var (
	Pulumi = Module{
		Name:    "pulumi",
		Dir:     "tests/lab/tools/pulumi",
		Package: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
		LDFlags: "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=" + pulumiVersion,
		OnPath:  Probe{Args: []string{"version"}, Want: pulumiVersion},
	}
	YAMLHost = Module{
		Name:    "pulumi-language-yaml",
		Dir:     "tests/lab/tools/yaml",
		Package: "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml",
	}
	Etcd = Module{
		Name:    "etcd",
		Dir:     "tests/lab/tools/etcd",
		Package: "go.etcd.io/etcd/server/v3",
		OnPath:  Probe{Args: []string{"--version"}, Want: "etcd Version: 3.6."},
	}
	Talosctl = Conda{
		Name:        "talosctl",
		Packages:    []string{"talosctl=" + TalosVersion},
		OnPath:      Probe{Args: []string{"version", "--client", "--short"}, Want: "v" + TalosVersion},
		URL:         talosRelease + "/talosctl-linux-" + runtime.GOARCH,
		ChecksumURL: talosRelease + "/sha256sum.txt",
	}
	Rclone        = Conda{Name: "rclone", Packages: []string{"rclone=" + RcloneVersion}}
	Kubectl       = kubernetesProgram("kubectl", "kubernetes-client", "version", "--client")
	KubeAPIServer = kubernetesProgram("kube-apiserver", "kubernetes-server", "--version")
)

// Programs of this repository.
var (
	// Product is the plugin under test.
	Product = Checkout{Name: "pulumi-resource-hatalos", Dir: "."}
	// Node stands in for a machine that runs Talos.
	Node = Checkout{Name: "labnode", Dir: "tests/lab/node/cmd/labnode"}
)

// Network returns the programs that the fabric is built with.
func Network() []Tool {
	return []Tool{
		System{Name: "ip", Package: "iproute2"},
		System{Name: "nft", Package: "nftables"},
		System{Name: "nsenter", Package: "util-linux"},
		System{Name: "unshare", Package: "util-linux"},
	}
}

// Machines returns what it takes to boot machines and to talk to them.
func Machines() []Tool {
	return []Tool{Talosctl, Kubectl, KubeAPIServer, Etcd, Node}
}

func kubernetesProgram(name, condaPackage string, versionArgs ...string) Conda {
	return Conda{
		Name:        name,
		Packages:    []string{condaPackage + "=" + KubernetesVersion},
		OnPath:      Probe{Args: versionArgs, Want: "v" + KubernetesVersion},
		URL:         kubernetesRelease + "/" + name,
		ChecksumURL: kubernetesRelease + "/" + name + ".sha256",
	}
}
