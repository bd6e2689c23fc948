package machineconfig

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// globalIPv6 holds every range that a platform can assign, and none of the local ones that KubeSpan and pods use.
var globalIPv6 = netip.MustParsePrefix("2000::/3")

// nodeRanges hold the node's own addresses, the primary one's first.
func (c Cluster) nodeRanges(node Node) []netip.Prefix {
	ranges := c.Plan.RangesOf(node.Plan).Known()
	if len(ranges) == 0 {
		ranges = []netip.Prefix{netip.PrefixFrom(node.Address, node.Address.BitLen())}
	}
	if c.Plan.Platform.AssignsIPv6 {
		ranges = append(ranges, globalIPv6)
	}
	return ranges
}

// kubeletSubnets is the filter by which the kubelet picks one address of each family, in this order.
func (c Cluster) kubeletSubnets(node Node) []string {
	return c.Endpoint.addressFilter(c.nodeRanges(node))
}

// etcdSubnets has the primary family alone. etcd advertises every match, and a member's peer URLs must not depend on
// whether its other address had arrived when it joined.
func (c Cluster) etcdSubnets(node Node) []string {
	return c.Endpoint.addressFilter(c.nodeRanges(node)[:1])
}

// withDHCPv6 asks for a link's IPv6 lease, which Talos does not by default. That ends the default DHCPv4, so it asks
// for both.
func withDHCPv6(cfg config.Provider, contract *config.VersionContract, link string) (config.Provider, error) {
	if contract.MultidocNetworkConfigSupported() {
		return container.New(append(slices.Clone(cfg.Documents()), network.NewDHCPv4ConfigV1Alpha1(link), network.NewDHCPv6ConfigV1Alpha1(link))...)
	}
	return cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		devices := &networkSection(raw.MachineConfig).NetworkInterfaces //nolint:staticcheck // the only form before contract 1.12
		*devices = append(*devices, &v1alpha1.Device{
			DeviceInterface: link, DeviceDHCP: new(true), DeviceDHCPOptions: &v1alpha1.DHCPOptions{DHCPIPv4: new(true), DHCPIPv6: new(true)},
		})
		return nil
	})
}

// leasedIPv6Link is empty unless the node must ask for its IPv6 address.
func leasedIPv6Link(cluster *plan.Cluster) string {
	if !cluster.Network.DualStack() {
		return ""
	}
	return cluster.Platform.DHCPv6Link
}
