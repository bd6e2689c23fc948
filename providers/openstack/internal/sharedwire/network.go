package sharedwire

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

var anyIPv4, anyIPv6 = netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")

// newNetwork makes the region's subnets on the shared network, and the router that is its private nodes' way out.
func (p *regionPart) newNetwork() (err error) {
	if p.publicIDs, err = p.newSubnets("public", p.Public, nil); err != nil {
		return err
	}
	if p.privateIDs, err = p.newSubnets("private", p.Private, providers.StringOutput(p.Gateway())); err != nil {
		return err
	}
	scope := p.scope
	p.router, err = binding.NewRouter(scope.Ctx, scope.Child("router"), binding.RouterArgs{
		Region: p.name.Input(), Name: pulumi.String(scope.Label), Tags: tags.List(scope.Tags),
		ExternalNetworkID: providers.StringOutput(p.external.ID),
	}, scope.Options()...)
	if err != nil {
		return err
	}
	p.routed, err = binding.NewRouterInterface(scope.Ctx, scope.Child("router", "ipv4"), binding.RouterInterfaceArgs{
		Region: p.name.Input(), RouterID: p.router.ID(), SubnetID: p.privateIDs[0],
	}, scope.Options(pulumi.DeleteBeforeReplace(true))...)
	return err
}

// newSubnets makes one side's subnets, and returns their ids. None has DHCP, since every region's server would hear
// every request. Only one with a router has a gateway, or it would compete with a public port's default route.
func (p *regionPart) newSubnets(side string, ranges subnets, ipv4Gateway pulumi.StringInput) (pulumi.StringArray, error) {
	var ids pulumi.StringArray
	for i, cidr := range ranges {
		family := []string{"ipv4", "ipv6"}[i]
		args := binding.SubnetArgs{
			Region: p.name.Input(), Name: pulumi.String(p.scope.Label + "-" + side + "-" + family), Tags: tags.List(p.scope.Tags),
			NetworkID: providers.StringOutput(p.sharedID), CIDR: providers.StringOutput(cidr), IPVersion: pulumi.Int(6),
			EnableDHCP: pulumi.Bool(false), NoGateway: pulumi.Bool(true),
		}
		if i == 0 {
			first, last := ranges.NodeAddresses()
			args.IPVersion = pulumi.Int(4)
			args.AllocationPools = []binding.AllocationPool{{Start: providers.StringOutput(first), End: providers.StringOutput(last)}}
			if len(p.nameservers) > 0 {
				args.DNSNameservers = providers.StringArray(p.nameservers)
			}
			if ipv4Gateway != nil {
				args.GatewayIP, args.NoGateway = ipv4Gateway, nil
			}
		}
		subnet, err := binding.NewSubnet(p.scope.Ctx, p.scope.Child(side, family), args, p.scope.Options()...)
		if err != nil {
			return nil, err
		}
		ids = append(ids, subnet.ID())
	}
	return ids, nil
}

// natAddressOf returns a router's own IPv4 address on the external network, or "" if the cloud does not show it.
func natAddressOf(router *binding.Router) pulumi.StringOutput {
	return router.ExternalFixedIPs.ApplyT(func(fixed []map[string]any) string {
		for _, entry := range fixed {
			text, _ := entry["ipAddress"].(string)
			if address, found := lookup.AddressIn(anyIPv4, []string{text}); found {
				return address.String()
			}
		}
		return ""
	}).(pulumi.StringOutput)
}
