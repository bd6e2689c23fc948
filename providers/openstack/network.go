package openstack

import (
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// network is the subnet that the nodes and the endpoint share.
type network struct {
	*backend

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

func (b *backend) ExistingNetwork(providers.Scope) (providers.Network, error) {
	return b.adoptNetwork(), nil
}

func (b *backend) adoptNetwork() *network {
	if b.subnet == nil { // Kind dns builds nothing.
		return &network{backend: b}
	}
	n := &network{
		backend:  b,
		id:       providers.StringOutput(b.subnet.networkID),
		subnetID: providers.StringOutput(b.subnet.id),
		cidr:     b.subnet.cidr,
		mtu:      pulumi.Int(b.subnet.mtu),
	}
	if b.ipv6Subnet != nil {
		n.ipv6SubnetID, n.ipv6CIDR = providers.StringOutput(b.ipv6Subnet.id), b.ipv6Subnet.cidr
	}
	return n
}

func (b *backend) newNetwork(scope providers.Scope, ranges input.List[netip.Prefix]) (*network, error) {
	cidr := ranges[0]
	name, region, tags := pulumi.String(scope.Label), b.regionInput(), tagList(scope.Tags)

	networkArgs := binding.NetworkArgs{Region: region, Name: name, Tags: tags}
	if b.args.MTU != 0 {
		networkArgs.MTU = pulumi.Int(b.args.MTU)
	}
	segment, err := binding.NewNetwork(scope.Ctx, scope.Child("network"), networkArgs, scope.Options()...)
	if err != nil {
		return nil, err
	}
	subnetArgs := binding.SubnetArgs{
		Region: region, Name: name, Tags: tags,
		NetworkID: segment.ID(), CIDR: providers.StringOutput(cidr), IPVersion: pulumi.Int(4),
	}
	if len(b.nameservers) > 0 {
		subnetArgs.DNSNameservers = providers.StringArray(b.nameservers)
	}
	subnet, err := binding.NewSubnet(scope.Ctx, scope.Child("subnet", "ipv4"), subnetArgs, scope.Options()...)
	if err != nil {
		return nil, err
	}
	router, err := binding.NewRouter(scope.Ctx, scope.Child("router"), binding.RouterArgs{
		Region: region, Name: name, Tags: tags, ExternalNetworkID: providers.StringOutput(b.external.id),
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
	n := &network{
		backend: b, id: segment.ID(), subnetID: subnet.ID(), cidr: cidr, mtu: segment.MTU,
		routed: []pulumi.Resource{attachment},
	}
	if len(ranges) > 1 {
		err = n.addIPv6Subnet(scope, router, ranges[1])
	}
	return n, err
}

// addressOf returns a port's address on the IPv4 subnet.
func (n *network) addressOf(port *binding.Port) pulumi.StringOutput { return addressOn(port, n.cidr) }

// addressOn returns a port's address in a range. Neutron may add IPv6 addresses unasked, in any order.
func addressOn(port *binding.Port, cidr input.Value[netip.Prefix]) pulumi.StringOutput {
	return pulumi.All(port.AllFixedIPs, providers.StringOutput(cidr)).ApplyT(func(values []any) (string, error) {
		addresses, _ := values[0].([]string)
		address, found := addressIn(cidr.V, addresses)
		if !found {
			return "", fmt.Errorf("a port has the addresses %v, and none in %s", addresses, cidr)
		}
		return address.String(), nil
	}).(pulumi.StringOutput)
}

func addressIn(subnet netip.Prefix, addresses []string) (netip.Addr, bool) {
	for _, text := range addresses {
		if address, err := netip.ParseAddr(text); err == nil && subnet.Contains(address) {
			return address, true
		}
	}
	return netip.Addr{}, false
}
