package controlplane

import (
	"errors"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// mountVolumes stands in for kube-apiserver's extraVolumes. It writes the files that the config creates under /var,
// the only place where Talos creates any, and points the flags that name a path in a volume at them.
func mountVolumes(disk host.Disk, cfg config.Provider, args []string) ([]string, error) {
	const root = "root"
	files, err := cfg.Machine().Files()
	for _, file := range files {
		if file.Op() == "create" && strings.HasPrefix(file.Path(), "/var/") {
			err = errors.Join(err, host.WriteFile(disk.RunPath(root, file.Path()), []byte(file.Content())))
		}
	}
	args = slices.Clone(args)
	for _, volume := range cfg.Cluster().APIServer().ExtraVolumes() {
		for i, arg := range args {
			flag, value, _ := strings.Cut(arg, "=")
			if rest, inside := strings.CutPrefix(value+"/", strings.TrimSuffix(volume.MountPath(), "/")+"/"); inside {
				args[i] = flag + "=" + disk.RunPath(root, volume.HostPath(), rest)
			}
		}
	}
	return args, err
}
