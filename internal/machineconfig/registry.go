package machineconfig

import (
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// signInToRegistry has the kubelet pull private images with its machine's role. A kubelet whose helper is missing does
// not start, so this needs the platform's own image, and a schematic that keeps the helper.
func (c Cluster) signInToRegistry(raw *v1alpha1.Config, node plan.Node) {
	registry, pool := c.Plan.Platform.Registry, node.Pool
	hasRole := c.Plan.CloudController || input.Given(pool.InstanceProfile)
	if registry == nil || !hasRole || input.Given(pool.Image) {
		return
	}
	extensions := pool.Schematic.Contents().Extensions
	keepsHelper := pool.Schematic.OnlyExtensions() && len(extensions) == 0 || slices.Contains(extensions, registry.Extension)
	// Talos would add a patch's list to this one, and the kubelet refuses a helper that is named twice.
	patched := slices.ContainsFunc(c.Plan.PatchesOf(node), func(patch plan.Patch) bool { return strings.Contains(patch.Text.V, "credentialProviderConfig") })
	if !keepsHelper || patched {
		return
	}
	var hosts []any
	for _, host := range registry.Hosts {
		hosts = append(hosts, host)
	}
	raw.MachineConfig.MachineKubelet.KubeletCredentialProviderConfig.Object = map[string]any{
		"apiVersion": "kubelet.config.k8s.io/v1", "kind": "CredentialProviderConfig",
		"providers": []any{map[string]any{
			"name": registry.Helper, "apiVersion": "credentialprovider.kubelet.k8s.io/v1", "matchImages": hosts, "defaultCacheDuration": "12h",
		}},
	}
}
