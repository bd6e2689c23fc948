package talos

import (
	"errors"
	"fmt"

	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// helperPath is where a node has cmd/labtalos.
const helperPath = "usr/libexec/labtalos"

// Talos runs one containerd for its own services, and one for Kubernetes.
const (
	systemContainerd = `version = 3
disabled_plugins = [
  "io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime", "io.containerd.grpc.v1.cri",
  "io.containerd.internal.v1.opt", "io.containerd.nri.v1.nri",
]
`
	criContainerd = `version = 3
imports = ["/etc/cri/conf.d/cri.toml"]
`
	// criBase is the part that Talos merges its own settings into. A user namespace can neither lower an OOM score
	// nor load an AppArmor profile.
	criBase = `version = 3
[plugins."io.containerd.cri.v1.images"]
use_local_image_pull = true
discard_unpacked_layers = true
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
base_runtime_spec = "/etc/cri/conf.d/base-spec.json"
[plugins."io.containerd.nri.v1.nri"]
disable = true
`
)

// writeRoot lays out the read-only file system that all nodes share.
func (p parts) writeRoot(dir string) error {
	t := p.newTree(dir)
	t.netfilter()
	t.program(p.of(machined), "usr/bin/init")
	t.program(p.of(containerd), "usr/bin/containerd")
	t.program(p.of(shim), "usr/bin/containerd-shim-runc-v2")
	t.program(p.of(debian, "usr/sbin/runc"), "usr/libexec/runc")
	for _, plugin := range []string{"bridge", "host-local", "loopback", "portmap"} {
		t.program(p.of(debian, "usr/lib/cni", plugin), "opt/cni/bin/"+plugin)
	}
	for _, name := range []string{helperPath, "usr/bin/runc", "opt/cni/bin/flannel"} {
		t.program(p.of(helper), name)
	}

	t.folders("dev", "proc", "sys", "system", "mnt", "etc/cni", "etc/kubernetes", "etc/cri/conf.d/hosts", "usr/share/spdx",
		"usr/lib/modules", "usr/libexec/kubernetes", "usr/local/etc/containers", "usr/local/lib/kubelet/credentialproviders")
	t.text("usr/etc/in-container", "") // This selects container mode.
	// Talos mounts its own files over these.
	for _, name := range []string{
		"hostname", "hosts", "resolv.conf", "machine-id", "extensions.yaml", "nfsmount.conf", "ssl/certs/ca-certificates.crt",
		"cri/conf.d/cri.toml", "cri/conf.d/01-registries.part", "cri/conf.d/20-customization.part", "cri/conf.d/base-spec.json",
	} {
		t.text("etc/"+name, "")
	}
	t.text("etc/os-release", fmt.Sprintf("NAME=\"Talos\"\nID=talos\nVERSION_ID=v%[1]s\nPRETTY_NAME=\"Talos (v%[1]s)\"\n", tools.TalosVersion))
	t.text("etc/containerd/config.toml", systemContainerd)
	t.text("etc/cri/containerd.toml", criContainerd)
	t.text("etc/cri/conf.d/00-base.part", criBase)
	return errors.Join(t.err, giveToMachines(dir))
}
