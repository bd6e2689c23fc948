package aws

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	// AWS sets the largest VPC. The smallest is the one whose public subnets are the /27 that a balancer needs.
	largestVPCBits, smallestVPCBits = 16, 23
	// reservedPerSubnet is five addresses for AWS, eight for load balancers and one for a NAT gateway.
	reservedPerSubnet = 14

	anywhere = "0.0.0.0/0"
)

// subnetRanges carves a VPC's range: a quarter for each private subnet, and sixteenths of the rest for the public ones.
// The last sixteenth stays free. The layout is a stored format.
func subnetRanges(vpc netip.Prefix, slot int) (private, public netip.Prefix) {
	part := func(extraBits, index int) netip.Prefix {
		bits := vpc.Bits() + extraBits
		first := vpc.Addr().As4()
		binary.BigEndian.PutUint32(first[:], binary.BigEndian.Uint32(first[:])+uint32(index)<<(32-bits))
		return netip.PrefixFrom(netip.AddrFrom4(first), bits)
	}
	return part(2, slot), part(4, 12+slot)
}

func (s *site) newVPC() error {
	s.addresses = s.cluster.Network.Nodes[0]
	vpc, err := ec2.NewVpc(s.scope.Ctx, s.scope.Child("vpc"), &ec2.VpcArgs{
		CidrBlock:                    providers.StringOutput(s.addresses),
		AssignGeneratedIpv6CidrBlock: pulumi.Bool(s.backend.args.DualStack),
		EnableDnsSupport:             pulumi.Bool(true),
		EnableDnsHostnames:           pulumi.Bool(true),
		Tags:                         tagsFor(s.scope, s.scope.Label),
	}, s.scope.Options()...)
	if err != nil {
		return err
	}
	s.id = vpc.ID().ToStringOutput()
	if s.backend.args.DualStack {
		s.ipv6Range = vpc.Ipv6CidrBlock
	}
	return nil
}

// slotName names what belongs to one of the VPC's zones. A slot keeps the zone that it was created in, whatever zones
// the region has later, so the name cannot be the zone's.
func slotName(slot int, part string) string { return fmt.Sprintf("zone%d-%s", slot+1, part) }

func (s *site) newSubnets() error {
	candidates := s.backend.candidateZones(s.cluster)
	for slot := range s.backend.zoneCount(s.cluster) {
		zone := providers.StringOutput(input.Value[string]{Unknown: true})
		if slot < len(candidates) {
			zone = s.private.zones().ToStringArrayOutput().ApplyT(func(taken []string) string {
				return candidates[slices.IndexFunc(candidates, func(zone string) bool { return !slices.Contains(taken, zone) })]
			}).(pulumi.StringOutput)
		}
		var privateRange, publicRange netip.Prefix
		if !s.addresses.Unknown {
			privateRange, publicRange = subnetRanges(s.addresses.V, slot)
		}
		private, err := s.newSubnet(slotName(slot, "private"), privateRange, s.ipv6Subnet(slot), zone, "kubernetes.io/role/internal-elb")
		if err != nil {
			return err
		}
		public, err := s.newSubnet(slotName(slot, "public"), publicRange, s.ipv6Subnet(firstPublicSubnet+slot), private.zone, "kubernetes.io/role/elb")
		if err != nil {
			return err
		}
		s.private.subnets = append(s.private.subnets, private)
		s.public.subnets = append(s.public.subnets, public)
	}
	return nil
}

func (s *site) newSubnet(
	name string, addresses netip.Prefix, ipv6 pulumi.StringInput, zone pulumi.StringOutput, roleTag string,
) (subnet, error) {
	var role map[string]string
	if s.cluster.CloudController {
		role = map[string]string{roleTag: "1"}
	}
	made, err := ec2.NewSubnet(s.scope.Ctx, s.scope.Child(name), &ec2.SubnetArgs{
		VpcId:            s.id,
		CidrBlock:        providers.StringOutput(input.Derive(s.addresses, addresses)),
		Ipv6CidrBlock:    ipv6,
		AvailabilityZone: zone,
		Tags:             s.ownedTags(s.scope.Label+"-"+name, role),
	}, s.scope.Options(keep("availabilityZone"))...)
	if err != nil {
		return subnet{}, err
	}
	return subnet{id: made.ID().ToStringOutput(), zone: made.AvailabilityZone}, nil
}

func (s *site) newRoutes() error {
	gateway, err := ec2.NewInternetGateway(s.scope.Ctx, s.scope.Child("gateway"), &ec2.InternetGatewayArgs{
		VpcId: s.id,
		Tags:  tagsFor(s.scope, s.scope.Label),
	}, s.scope.Options()...)
	if err != nil {
		return err
	}
	for slot, public := range s.public.subnets {
		routing, err := s.newRouteTable(slotName(slot, "public"), public, &ec2.RouteArgs{GatewayId: gateway.ID()})
		if err != nil {
			return err
		}
		s.public.routing = append(s.public.routing, routing...)
	}

	var wayOut *ec2.RouteArgs
	for slot, private := range s.private.subnets {
		if slot < s.backend.natGateways(s.cluster) {
			nat, err := s.newNATGateway(slot)
			if err != nil {
				return err
			}
			wayOut = &ec2.RouteArgs{NatGatewayId: nat.ID()}
		}
		routing, err := s.newRouteTable(slotName(slot, "private"), private, wayOut)
		if err != nil {
			return err
		}
		s.private.routing = append(s.private.routing, routing...)
	}
	return s.newIPv6Routes(gateway)
}

// newRouteTable gives a subnet a table of its own, with a default route to wayOut unless that is nil.
func (s *site) newRouteTable(name string, of subnet, wayOut *ec2.RouteArgs) ([]pulumi.Resource, error) {
	table, err := ec2.NewRouteTable(s.scope.Ctx, s.scope.Child(name), &ec2.RouteTableArgs{
		VpcId: s.id,
		Tags:  tagsFor(s.scope, s.scope.Label+"-"+name),
	}, s.scope.Options()...)
	if err != nil {
		return nil, err
	}
	s.routeTables[name] = table.ID()
	association, err := ec2.NewRouteTableAssociation(s.scope.Ctx, s.scope.Child(name), &ec2.RouteTableAssociationArgs{
		RouteTableId: table.ID(),
		SubnetId:     of.id,
	}, s.scope.Options()...)
	if err != nil || wayOut == nil {
		return []pulumi.Resource{association}, err
	}
	args := *wayOut
	args.RouteTableId, args.DestinationCidrBlock = table.ID(), pulumi.String(anywhere)
	route, err := ec2.NewRoute(s.scope.Ctx, s.scope.Child(name, "default"), &args, s.scope.Options()...)
	return []pulumi.Resource{association, route}, err
}

func (s *site) newNATGateway(slot int) (*ec2.NatGateway, error) {
	name := slotName(slot, "nat")
	tags := tagsFor(s.scope, s.scope.Label+"-"+name)
	address, err := ec2.NewEip(s.scope.Ctx, s.scope.Child(name), &ec2.EipArgs{
		Domain: pulumi.String("vpc"),
		Tags:   tags,
	}, s.scope.Options()...)
	if err != nil {
		return nil, err
	}
	return ec2.NewNatGateway(s.scope.Ctx, s.scope.Child(name), &ec2.NatGatewayArgs{
		AllocationId: address.ID(),
		SubnetId:     s.public.subnets[slot].id,
		Tags:         tags,
	}, s.scope.Options(pulumi.DependsOn(s.public.routing))...)
}
