package aws

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	vpcPath            = "aws.vpcId"
	privateSubnetsPath = "aws.privateSubnetIds"
	publicSubnetsPath  = "aws.publicSubnetIds"
)

// existingVPC is the user's own network. Nothing in it is changed, not even a tag.
type existingVPC struct {
	id input.Value[string]
	// found is nil when the VPC could not be looked up.
	found *ec2.LookupVpcResult
	// addresses is the one of the VPC's ranges that holds the nodes.
	addresses input.Value[netip.Prefix]
	// ipv6 is its counterpart, and zero without dualStack.
	ipv6            input.Value[netip.Prefix]
	private, public existingSubnets
}

type existingSubnet struct {
	path string
	id   input.Value[string]
	// found is nil when the subnet could not be looked up.
	found *ec2.LookupSubnetResult
}

func (s existingSubnet) zone() input.Value[string] {
	if s.found == nil {
		return input.Value[string]{Unknown: true}
	}
	return input.Of(s.found.AvailabilityZone)
}

// existingSubnets are sorted by zone, so that the order in which they are written means nothing.
type existingSubnets []existingSubnet

func (subnets existingSubnets) ids() (ids input.List[string]) {
	for _, s := range subnets {
		ids = append(ids, s.id)
	}
	return ids
}

func (subnets existingSubnets) zones() (zones input.List[string]) {
	for _, s := range subnets {
		zones = append(zones, s.zone())
	}
	return zones
}

func readExistingVPC(in *providers.Inputs, args *Args, r region) *existingVPC {
	v := &existingVPC{id: in.String(vpcPath, args.VpcID), addresses: input.Value[netip.Prefix]{Unknown: true}}
	v.ipv6.Unknown = args.DualStack
	v.private = v.readSubnets(in, privateSubnetsPath, args.PrivateSubnetIDs, r)
	v.public = v.readSubnets(in, publicSubnetsPath, args.PublicSubnetIDs, r)
	switch hasSubnets := len(v.private)+len(v.public) > 0; {
	case !input.Given(v.id) && !hasSubnets:
		return nil
	case !input.Given(v.id):
		in.Addf(vpcPath, "is missing; name the VPC that the subnets belong to")
	case !hasSubnets:
		in.Addf(privateSubnetsPath, "is missing; list subnets of the VPC here or in publicSubnetIds, one a zone")
	}
	if len(args.Zones) > 0 {
		in.Addf("aws.zones", "is for a new VPC, and your subnets decide the zones; remove it")
	}
	if args.NatGateways != "" {
		in.Addf("aws.natGateways", "is for a new VPC, and yours keeps its own routes; remove it")
	}

	if checkID(in, vpcPath, v.id, "vpc-") && r.known() {
		found, err := ec2.LookupVpc(in.Ctx, &ec2.LookupVpcArgs{Id: &v.id.V}, pulumi.Parent(in.Parent))
		if err != nil {
			in.Addf(vpcPath, "%s cannot be read in %s; check the id and the provider's region: %v", v.id, r.name, err)
			return v
		}
		v.found = found
		v.findRange(in)
		if args.DualStack {
			v.findIPv6Range(in)
		}
	}
	return v
}

func (v *existingVPC) readSubnets(
	in *providers.Inputs, listPath string, given pulumi.StringArrayInput, r region,
) existingSubnets {
	var subnets existingSubnets
	for i, id := range in.Strings(listPath, given) {
		if !input.Given(id) || slices.Contains(subnets.ids().Known(), id.V) {
			continue
		}
		s := existingSubnet{path: problem.Index(listPath, i), id: id}
		if checkID(in, s.path, id, "subnet-") && r.known() {
			found, err := ec2.LookupSubnet(in.Ctx, &ec2.LookupSubnetArgs{Id: &id.V}, pulumi.Parent(in.Parent))
			switch {
			case err != nil:
				in.Addf(s.path, "%s cannot be read in %s; check the id and the provider's region: %v", id, r.name, err)
			case v.id.V != "" && found.VpcId != v.id.V:
				in.Addf(s.path, "%s belongs to %s; list subnets of %s", id, found.VpcId, v.id)
			case found.CidrBlock == "":
				in.Addf(s.path, "%s has no IPv4 range; list a subnet that has one", id)
			case slices.Contains(subnets.zones().Known(), found.AvailabilityZone):
				in.Addf(s.path, "%s is a second subnet in %s, and a load balancer takes one a zone; remove one",
					id, found.AvailabilityZone)
			default:
				s.found = found
			}
		}
		subnets = append(subnets, s)
	}
	slices.SortStableFunc(subnets, func(a, b existingSubnet) int { return cmp.Compare(a.zone().V, b.zone().V) })
	return subnets
}

// findRange picks the range that holds the subnets. A VPC can have several, and nodes are pinned to one.
func (v *existingVPC) findRange(in *providers.Inputs) {
	for _, s := range slices.Concat(v.private, v.public) {
		if s.found == nil {
			continue
		}
		own, _ := netip.ParsePrefix(s.found.CidrBlock)
		for _, association := range v.found.CidrBlockAssociations {
			block, err := netip.ParsePrefix(association.CidrBlock)
			switch {
			case err != nil || !block.Overlaps(own):
			case v.addresses.Unknown:
				v.addresses = input.Of(block)
			case v.addresses.V != block:
				in.Addf(s.path, "%s is in the VPC's range %s, and others are in %s; list subnets of one range",
					s.id, block, v.addresses)
			}
		}
	}
}

func (v *existingVPC) network() *network {
	adopt := func(subnets existingSubnets) (t tier) {
		for _, s := range subnets {
			t.subnets = append(t.subnets,
				subnet{id: providers.StringOutput(s.id), zone: providers.StringOutput(s.zone())})
		}
		return t
	}
	n := &network{
		id: providers.StringOutput(v.id), addresses: v.addresses,
		private: adopt(v.private), public: adopt(v.public), adopted: true,
	}
	if v.ipv6.Unknown || v.ipv6.V.IsValid() {
		n.ipv6Range, n.adoptedIPv6 = providers.StringOutput(v.ipv6), v.ipv6.V
	}
	return n
}

// joined returns a list as one value, whatever its order.
func joined(list input.List[string]) input.Value[string] {
	if list.Unknown() {
		return input.Value[string]{Unknown: true}
	}
	return input.Value[string]{V: strings.Join(slices.Sorted(slices.Values(list.Known())), ", "), Secret: list.Secret()}
}
