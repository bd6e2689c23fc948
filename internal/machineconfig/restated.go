package machineconfig

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// withoutRestated puts the package's own settings back where a patch says the same in other words, as the patches of
// a cluster made by hand do. What says something else stays, for the invariants to refuse.
func (c Cluster) withoutRestated(base, cfg config.Provider, node Node) (config.Provider, error) {
	own := base.RawV1Alpha1()
	return cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		m, k := raw.MachineConfig, raw.ClusterConfig
		c.restoreFilter(&orZero(orZero(m.MachineKubelet).KubeletNodeIP).KubeletNodeIPValidSubnets, c.kubeletSubnets(node), node)
		if node.Plan.Pool.Role == plan.ControlPlane {
			c.restoreFilter(&orZero(k.EtcdConfig).EtcdAdvertisedSubnets, c.etcdSubnets(node), node)
			dropRepeatedExemptions(orZero(k.APIServerConfig).AdmissionControlConfig)
		}
		if install := orZero(m.MachineInstall); c.installsSame(install.InstallImage, node) {
			install.InstallImage = own.MachineConfig.MachineInstall.InstallImage
		}
		if plane := orZero(k.ControlPlane); plane.Endpoint != nil && plane.Endpoint.URL != nil && c.isEndpoint(plane.Endpoint.String()) {
			plane.Endpoint = own.ClusterConfig.ControlPlane.Endpoint
		}
		//nolint:staticcheck // From contract 1.12 a document has the name, and Talos refuses it in both.
		if settings := orZero(m.MachineNetwork); takesLinkDocuments(cfg) && settings.NetworkHostname == node.Plan.Hostname && !node.PlatformNamed {
			settings.NetworkHostname = ""
		}
		return nil
	})
}

// restoreFilter keeps the package's filter, which leaves out the VIP, if a patch has added nothing to it that disagrees.
func (c Cluster) restoreFilter(filter *[]string, own []string, node Node) {
	added := len(*filter) > len(own) && slices.Equal((*filter)[:len(own)], own)
	if (added || node.Plan.Machine == nil && len(*filter) > 0) && c.filterSuits(*filter, own, node) {
		*filter = own
	}
}

// filterSuits reports whether each entry of a filter agrees with the package's own.
func (c Cluster) filterSuits(filter, own []string, node Node) bool {
	address := orZero(node.Plan.Machine).Address
	agrees := func(entry string) bool {
		text, excludes := strings.CutPrefix(strings.TrimSpace(entry), "!")
		prefix, err := netip.ParsePrefix(text)
		if single, notAddress := netip.ParseAddr(text); notAddress == nil {
			prefix, err = single.Prefix(single.BitLen())
		}
		switch {
		case slices.Contains(own, entry):
			return true
		case err != nil:
			return false
		case excludes:
			return prefix.IsSingleIP() && prefix.Addr() == c.Plan.Endpoint.VIP.V
		default:
			ranges := c.Plan.Network.Nodes
			return prefix.Contains(address.V) || address.Unknown || ranges.Unknown() || slices.Contains(ranges.Known(), prefix.Masked())
		}
	}
	return !slices.ContainsFunc(filter, func(entry string) bool { return !agrees(entry) })
}

// installsSame knows the other names of the node's installer. The id of a schematic that the program spells out is not
// known in a first preview, so no patch can restate that.
func (c Cluster) installsSame(image string, node Node) bool {
	build, version := node.Plan.Pool.Schematic, ":v"+c.Plan.Talos.String()
	id := build.ID
	if !build.Named() {
		id = EmptySchematic
	}
	if strings.Contains(image, SecureBootSuffix) != build.SecureBoot {
		return false
	}
	return id != "" && path.Base(image) == id+version || id == EmptySchematic && image == "ghcr.io/siderolabs/installer"+version
}

// isEndpoint knows the URLs that the program gives the endpoint.
func (c Cluster) isEndpoint(url string) bool {
	e := c.Plan.Endpoint
	return slices.ContainsFunc([]string{e.VIP.V.String(), e.DNSName.V}, func(host string) bool {
		return strings.TrimSuffix(url, "/") == "https://"+net.JoinHostPort(host, strconv.Itoa(e.KubernetesPort))
	})
}

// dropRepeatedExemptions mends a list to which a patch has added Talos's own kube-system again. kube-apiserver does
// not start with an exemption twice.
func dropRepeatedExemptions(plugins v1alpha1.AdmissionPluginConfigList) {
	for _, plugin := range plugins {
		exemptions, _ := orZero(plugin).PluginConfiguration.Object["exemptions"].(map[string]any)
		for kind, value := range exemptions {
			if list, ok := value.([]any); ok {
				seen := map[string]bool{}
				exemptions[kind] = slices.DeleteFunc(slices.Clone(list), func(entry any) (repeated bool) {
					name, _ := entry.(string)
					repeated, seen[name] = seen[name], true
					return repeated
				})
			}
		}
	}
}
