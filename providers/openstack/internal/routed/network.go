package routed

import (
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// network is the subnet that the nodes and the endpoint share.
type network struct {
	region binding.Region
	// external is nil if nothing needs one.
	external *lookup.ExternalNetwork
	// floatingIP and balancerFlavor are the user's, for an endpoint on the network.
	floatingIP, balancerFlavor input.Value[string]
	driver                     driver

	id, subnetID pulumi.StringInput
	cidr         input.Value[netip.Prefix]
	// ipv6SubnetID is nil unless the cluster is dual-stack.
	ipv6SubnetID pulumi.StringInput
	ipv6CIDR     input.Value[netip.Prefix]
	mtu          pulumi.IntInput
	// routed holds the router's interface, if it is ours. No data flows from it, yet a floating IP cannot be
	// associated without it, and it cannot be removed from under one.
	routed []pulumi.Resource
	// beforePorts holds what decides a port's addresses, though no data flows from it: the IPv6 subnet, and the port of
	// an ingress's VIP.
	beforePorts []pulumi.Resource
}

// adoptNetwork returns the user's subnet. Without one, the network has no ids yet.
func (t *Topology) adoptNetwork() *network {
	n := &network{region: t.settings.Region, external: t.external, floatingIP: t.settings.FloatingIP, balancerFlavor: t.settings.BalancerFlavor}
	if t.subnet != nil {
		n.id, n.subnetID = providers.StringOutput(t.subnet.NetworkID), providers.StringOutput(t.subnet.ID)
		n.cidr, n.mtu = t.subnet.CIDR, pulumi.Int(t.subnet.MTU)
	}
	if t.ipv6Subnet != nil {
		n.ipv6SubnetID, n.ipv6CIDR = providers.StringOutput(t.ipv6Subnet.ID), t.ipv6Subnet.CIDR
	}
	return n
}

func (t *Topology) newNetwork(scope providers.Scope, ranges input.List[netip.Prefix]) (*network, error) {
	cidr := ranges[0]
	name, region, tagged := pulumi.String(scope.Label), t.settings.Region.Input(), tags.List(scope.Tags)

	networkArgs := binding.NetworkArgs{Region: region, Name: name, Tags: tagged}
	if t.settings.MTU != 0 {
		networkArgs.MTU = pulumi.Int(t.settings.MTU)
	}
	segment, err := binding.NewNetwork(scope.Ctx, scope.Child("network"), networkArgs, scope.Options()...)
	if err != nil {
		return nil, err
	}
	subnetArgs := binding.SubnetArgs{
		Region: region, Name: name, Tags: tagged,
		NetworkID: segment.ID(), CIDR: providers.StringOutput(cidr), IPVersion: pulumi.Int(4),
	}
	if len(t.settings.Nameservers) > 0 {
		subnetArgs.DNSNameservers = providers.StringArray(t.settings.Nameservers)
	}
	subnet, err := binding.NewSubnet(scope.Ctx, scope.Child("subnet", "ipv4"), subnetArgs, scope.Options()...)
	if err != nil {
		return nil, err
	}
	router, err := binding.NewRouter(scope.Ctx, scope.Child("router"), binding.RouterArgs{
		Region: region, Name: name, Tags: tagged, ExternalNetworkID: providers.StringOutput(t.external.ID),
	}, scope.Options()...)
	if err != nil {
		return nil, err
	}
	attachment, err := binding.NewRouterInterface(scope.Ctx, scope.Child("router", "ipv4"), binding.RouterInterfaceArgs{
		Region: region, RouterID: router.ID(), SubnetID: subnet.ID(),
	}, scope.Options(pulumi.DeleteBeforeReplace(true))...)
	if err != nil {
		return nil, err
	}
	n := t.adoptNetwork()
	n.id, n.subnetID, n.cidr, n.mtu, n.routed = segment.ID(), subnet.ID(), cidr, segment.MTU, []pulumi.Resource{attachment}
	if len(ranges) > 1 {
		err = n.addIPv6Subnet(scope, router, ranges[1])
	}
	return n, err
}

// addressOf returns a port's address on the IPv4 subnet.
func (n *network) addressOf(port *binding.Port) pulumi.StringOutput {
	return servers.AddressOn(port, n.cidr)
}

// addIPv6Subnet has the router announce the range, and nodes take their addresses from it by SLAAC.
func (n *network) addIPv6Subnet(scope providers.Scope, router *binding.Router, cidr input.Value[netip.Prefix]) error {
	const slaac = pulumi.String("slaac")
	subnet, err := binding.NewSubnet(scope.Ctx, scope.Child("subnet", "ipv6"), binding.SubnetArgs{
		Region: n.region.Input(), Name: pulumi.String(scope.Label + "-ipv6"), Tags: tags.List(scope.Tags),
		NetworkID: n.id, CIDR: providers.StringOutput(cidr), IPVersion: pulumi.Int(6),
		IPv6AddressMode: slaac, IPv6RAMode: slaac,
	}, scope.Options()...)
	if err != nil {
		return err
	}
	attachment, err := binding.NewRouterInterface(scope.Ctx, scope.Child("router", "ipv6"), binding.RouterInterfaceArgs{
		Region: n.region.Input(), RouterID: router.ID(), SubnetID: subnet.ID(),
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
