package aws

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	dualStackPath = "aws.dualStack"
	anywhereIPv6  = "::/0"
	// firstPublicSubnet is the number of the first public /64 in a new VPC's /56. The private ones count from zero.
	firstPublicSubnet = 0x10
)

// describeFamilies follows the platform's IPv4 ranges.
func (b *backend) describeFamilies(platform *plan.Platform) {
	if !b.args.DualStack {
		platform.RefuseIPv6 = "the nodes have IPv4 only; set " + dualStackPath + " to true, and leave their IPv6 range to AWS"
		return
	}
	// The AMIs name their link so, and Talos's AWS platform asks for no IPv6 lease by itself.
	platform.DHCPv6Link = "eth0"
	if b.existing == nil {
		platform.AssignsIPv6 = true
	} else {
		platform.ExistingNodeRanges = append(platform.ExistingNodeRanges, b.existing.ipv6)
	}
}

// checkFamilies refuses IPv6 that the endpoint could not serve.
func (b *backend) checkFamilies(in *providers.Inputs, endpoint plan.Endpoint) {
	why := "the endpoint has IPv4 only; set " + dualStackPath + " to true, or remove the entry"
	if balancers[endpoint.Kind].onlyIPv4 {
		why = "a classic ELB in a VPC has IPv4 only; use kind nlb with " + dualStackPath + ", or remove the entry"
	}
	if b.args.DualStack {
		if balancers[endpoint.Kind].onlyIPv4 {
			in.Addf(dualStackPath, "a classic ELB in a VPC has IPv4 only; set endpoint.kind to nlb")
		}
		return
	}
	for _, api := range apisOf(endpoint) {
		for _, entry := range api.allowed {
			if entry.V.Addr().Is6() {
				in.Addf(api.accessPath, "%s is IPv6, and %s", entry, why)
			}
		}
	}
}

// findIPv6Range takes the VPC's first, which is the only one that the provider shows.
func (v *existingVPC) findIPv6Range(in *providers.Inputs) {
	block, err := netip.ParsePrefix(v.found.Ipv6CidrBlock)
	if err != nil {
		in.Addf(dualStackPath, "%s has no IPv6 range; give one to it and to each subnet, or remove this", v.id)
		return
	}
	v.ipv6 = input.Of(block)
	for _, s := range slices.Concat(v.private, v.public) {
		if s.found == nil {
			continue
		}
		if own, _ := netip.ParsePrefix(s.found.Ipv6CidrBlock); !block.Overlaps(own) {
			in.Addf(s.path, "%s has no IPv6 range within the VPC's %s, and %s needs one; give it a /64", s.id, block, dualStackPath)
		}
	}
}

func (n *network) dualStack() bool { return n.ipv6Range != nil }

// ipv6Subnet returns one /64 of a new VPC's range, or nil if it has none. The numbers are a stored format.
func (n *network) ipv6Subnet(number int) pulumi.StringInput {
	if !n.dualStack() {
		return nil
	}
	return n.ipv6Range.ToStringOutput().ApplyT(func(text string) (string, error) {
		whole, err := netip.ParsePrefix(text)
		if err != nil {
			return "", fmt.Errorf("%s: AWS gave the VPC no IPv6 range: %w", dualStackPath, err)
		}
		first := whole.Addr().As16()
		first[7] = byte(number) //nolint:gosec // There are six subnets.
		return netip.PrefixFrom(netip.AddrFrom16(first), 64).String(), nil
	}).(pulumi.StringOutput)
}

// newIPv6Routes sends public subnets through the internet gateway, and private ones through one that admits nothing.
func (s *site) newIPv6Routes(gateway *ec2.InternetGateway) error {
	if !s.dualStack() {
		return nil
	}
	egressOnly, err := ec2.NewEgressOnlyInternetGateway(s.scope.Ctx, s.scope.Child("egress-gateway"), &ec2.EgressOnlyInternetGatewayArgs{
		VpcId: s.id,
		Tags:  tagsFor(s.scope, s.scope.Label),
	}, s.scope.Options()...)
	if err != nil {
		return err
	}
	if err := s.routeIPv6(&s.public, "public", ec2.RouteArgs{GatewayId: gateway.ID()}); err != nil {
		return err
	}
	return s.routeIPv6(&s.private, "private", ec2.RouteArgs{EgressOnlyGatewayId: egressOnly.ID()})
}

func (s *site) routeIPv6(t *tier, name string, wayOut ec2.RouteArgs) error {
	for slot := range t.subnets {
		args, table := wayOut, slotName(slot, name)
		args.RouteTableId, args.DestinationIpv6CidrBlock = s.routeTables[table], pulumi.String(anywhereIPv6)
		route, err := ec2.NewRoute(s.scope.Ctx, s.scope.Child(table, "default-ipv6"), &args, s.scope.Options()...)
		if err != nil {
			return err
		}
		t.routing = append(t.routing, route)
	}
	return nil
}

// admitOwnIPv6 lets nodes call the internal side's IPv6 addresses, unless the allow-list does so already.
func (s *side) admitOwnIPv6(name string, api api) error {
	if !s.internal || !s.dualStack() || slices.Contains(api.allowed.Known(), s.adoptedIPv6) {
		return nil
	}
	args := ruleArgs(s.group, tcpRule(api.port, "The VPC"))
	args.CidrIpv6 = s.ipv6Range.ToStringOutput()
	rule, err := admit(s.scope, name+"-vpc-ipv6", args)
	s.parts = append(s.parts, rule)
	return err
}

// addressType is that of an NLB's listeners. Its targets stay IPv4, the primary family.
func (n *network) addressType() pulumi.String {
	if n.dualStack() {
		return "dualstack"
	}
	return "ipv4"
}

// ipv6AddressOf returns the one address that the interface was made with.
func ipv6AddressOf(nic *ec2.NetworkInterface) pulumi.StringOutput {
	return nic.Ipv6Addresses.ApplyT(func(addresses []string) string {
		if len(addresses) == 0 {
			return ""
		}
		return addresses[0]
	}).(pulumi.StringOutput)
}
