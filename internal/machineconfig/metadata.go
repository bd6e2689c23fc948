package machineconfig

import (
	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/constants"
)

// MetadataPod is the name of the static pod that shuts the metadata service.
const MetadataPod = "shut-metadata"

// metadataRules drop what pods send to the metadata service. The host's own packets do not pass this hook.
const metadataRules = "add table inet hatalos; " +
	"add chain inet hatalos metadata { type filter hook prerouting priority raw; }; " +
	"flush chain inet hatalos metadata; " +
	"add rule inet hatalos metadata ip daddr 169.254.169.254 drop; " +
	"add rule inet hatalos metadata ip6 daddr fe80::a9fe:a9fe drop"

const pauseImage = "registry.k8s.io/pause:3.10"

// firstWithNft is a release whose kube-proxy image has the nft command.
var firstWithNft = semver.MustParse("1.31.0")

// shutMetadata adds a static pod that keeps other pods from the node's user data. Talos's own firewall sees only what
// is sent to the host, and a network policy needs a CNI that enforces it. The init container runs at every boot.
func (c Cluster) shutMetadata(cfg config.Provider) (config.Provider, error) {
	version := c.Plan.Kubernetes
	if version.LT(firstWithNft) {
		version = firstWithNft
	}
	type fields = map[string]any
	privileges := func(added ...any) fields {
		return fields{"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": fields{"drop": []any{"ALL"}, "add": added}}
	}
	pod := fields{
		"apiVersion": "v1", "kind": "Pod",
		"metadata": fields{"name": MetadataPod, "namespace": "kube-system", "labels": fields{"app.kubernetes.io/name": MetadataPod}},
		"spec": fields{
			"hostNetwork": true, "priorityClassName": "system-node-critical",
			"tolerations": []any{fields{"operator": "Exists"}},
			"initContainers": []any{fields{
				"name": "rules", "image": constants.KubeProxyImage + ":v" + version.String(),
				"command": []any{"nft", metadataRules}, "securityContext": privileges("NET_ADMIN"),
			}},
			"containers": []any{fields{"name": "pause", "image": pauseImage, "securityContext": privileges()}},
		},
	}
	return cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		raw.MachineConfig.MachinePods = append(raw.MachineConfig.MachinePods, v1alpha1.Unstructured{Object: pod})
		return nil
	})
}
