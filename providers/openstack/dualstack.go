package openstack

import (
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	pathIPv6Subnet = "openstack.ipv6SubnetId"
	// slaacBits is the only length from which a machine can work out its own address.
	slaacBits = 64
)

// inspectIPv6Subnet follows the lookup of the IPv4 subnet.
func (b *backend) inspectIPv6Subnet(in *providers.Inputs) {
	id := in.String(pathIPv6Subnet, b.args.IPv6SubnetID)
	switch {
	case !input.Given(id):
	case b.subnet == nil:
		in.Addf(pathIPv6Subnet, "needs subnetId; to give IPv6 to a network that the cluster makes, add a /64 to network.nodeCidrs instead")
	default:
		b.ipv6Subnet = b.cloud(in).subnet(pathIPv6Subnet, id, plan.IPv6)
		if ipv4, ipv6 := b.subnet.networkID, b.ipv6Subnet.networkID; !ipv4.Unknown && !ipv6.Unknown && ipv4.V != ipv6.V {
			in.Addf(pathIPv6Subnet, "the subnet %s is on another network than subnetId, and a node has one port; give a subnet of the same network", id)
		}
	}
}

// checkNodeRanges checks those of a network that the cluster makes.
func (b *backend) checkNodeRanges(in *providers.Inputs, ranges input.List[netip.Prefix]) {
	for _, cidr := range ranges {
		if b.subnet == nil && cidr.V.Addr().Is6() && cidr.V.Bits() != slaacBits {
			in.Addf("network.nodeCidrs", "%s is not a /%d, which SLAAC needs; give a /%[2]d", cidr, slaacBits)
		}
	}
}

// checkAllowListFamilies admits IPv6 entries where callers can reach a control plane's own IPv6 address.
func checkAllowListFamilies(in *providers.Inputs, endpoint plan.Endpoint, nodes input.List[netip.Prefix]) {
	for _, api := range apisOf(endpoint) {
		switch {
		case api.balanced:
			refuseIPv6(in, api, "the load balancer has IPv4 only, as Pulumi's provider cannot give it a second address; give the IPv4 range instead")
		case len(nodes) < 2 && !nodes.Unknown():
			refuseIPv6(in, api, "the nodes have IPv4 only; give the IPv4 range instead")
		case endpoint.Public && plan.OnlyIPv6(api.allowed):
			in.Addf(api.accessPath, "has only IPv6 ranges, and Pulumi calls a floating IP, which is IPv4; add this machine's IPv4 address")
		}
	}
}

func refuseIPv6(in *providers.Inputs, api api, why string) {
	for _, entry := range api.allowed {
		if entry.V.Addr().Is6() {
			in.Addf(api.accessPath, "%s is IPv6, and %s", entry, why)
		}
	}
}

// addIPv6Subnet has the router announce the range, and nodes take their addresses from it by SLAAC.
func (n *network) addIPv6Subnet(scope providers.Scope, router *binding.Router, cidr input.Value[netip.Prefix]) error {
	const slaac = pulumi.String("slaac")
	subnet, err := binding.NewSubnet(scope.Ctx, scope.Child("subnet", "ipv6"), binding.SubnetArgs{
		Region: n.regionInput(), Name: pulumi.String(scope.Label + "-ipv6"), Tags: tagList(scope.Tags),
		NetworkID: n.id, CIDR: providers.StringOutput(cidr), IPVersion: pulumi.Int(6),
		IPv6AddressMode: slaac, IPv6RAMode: slaac,
	}, scope.Options()...)
	if err != nil {
		return err
	}
	attachment, err := binding.NewRouterInterface(scope.Ctx, scope.Child("router", "ipv6"), binding.RouterInterfaceArgs{
		Region: n.regionInput(), RouterID: router.ID(), SubnetID: subnet.ID(),
	}, scope.Options(pulumi.DeleteBeforeReplace(true), pulumi.DependsOn(slices.Clone(n.routed)))...)
	if err != nil {
		return err
	}
	n.ipv6SubnetID, n.ipv6CIDR, n.routed = subnet.ID(), cidr, append(n.routed, attachment)
	n.beforePorts = append(n.beforePorts, subnet)
	return nil
}

// subnetIDs returns the nodes' subnets, IPv4 first.
func (n *network) subnetIDs() pulumi.StringArray {
	if n.ipv6SubnetID == nil {
		return pulumi.StringArray{n.subnetID}
	}
	return pulumi.StringArray{n.subnetID, n.ipv6SubnetID}
}

func fixedIPsOn(subnetIDs pulumi.StringArray) []binding.FixedIP {
	fixed := make([]binding.FixedIP, len(subnetIDs))
	for i, id := range subnetIDs {
		fixed[i].SubnetID = id
	}
	return fixed
}
