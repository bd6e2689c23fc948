package sharedwire

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

func (s *site) Reserve(node plan.Node) (providers.Reservation, error) {
	part, public := s.partOf(node), node.Pool.Placement.Public
	args := binding.PortArgs{
		Region: part.name.Input(), Name: pulumi.String(node.Hostname), Tags: tags.List(s.scope.Tags, node.Pool.Tags),
		NetworkID:           providers.StringOutput(part.sharedID),
		PortSecurityEnabled: pulumi.Bool(false), NoSecurityGroups: pulumi.Bool(true),
	}
	subnetIDs, options := part.publicIDs, s.scope.Options()
	if !public {
		subnetIDs, options = part.privateIDs, s.scope.Options(pulumi.DependsOn([]pulumi.Resource{part.routed}))
	}
	args.FixedIPs = servers.FixedIPsOn(subnetIDs)
	port, err := binding.NewPort(s.scope.Ctx, s.scope.Child(node.Key, "port"), args, options...)
	if err != nil {
		return providers.Reservation{}, err
	}
	s.ports[node.Key] = []*binding.Port{port}

	ranges := node.Pool.Placement.Subnets
	slot := providers.Reservation{Address: servers.AddressOn(port, ranges[0]), MAC: port.MACAddress, MTU: pulumi.Int(part.sharedMTU)}
	dualStack := len(ranges) > 1
	if dualStack {
		slot.IPv6Address = servers.AddressOn(port, ranges[1])
	}
	if !public && !dualStack {
		return slot, nil
	}
	if port, err = s.newPublicPort(node, public); err != nil {
		return providers.Reservation{}, err
	}
	if public {
		slot.PublicAddress = servers.AddressOn(port, input.Of(anyIPv4))
	}
	if dualStack {
		slot.PublicIPv6Address = servers.AddressOn(port, input.Of(anyIPv6))
	}
	return slot, nil
}

// newPublicPort leaves the addresses to Neutron, which gives one of each family. A private node takes IPv6 alone.
func (s *site) newPublicPort(node plan.Node, withIPv4 bool) (*binding.Port, error) {
	p := s.partOf(node)
	args := binding.PortArgs{
		Region: p.name.Input(), Name: pulumi.String(node.Hostname + "-public"), Tags: tags.List(s.scope.Tags, node.Pool.Tags),
		NetworkID:        providers.StringOutput(p.external.ID),
		SecurityGroupIDs: p.firewall.GroupsOf(node.Pool),
	}
	if !withIPv4 {
		args.FixedIPs = []binding.FixedIP{{SubnetID: providers.StringOutput(p.externalIPv6)}}
	}
	// The cloud may add subnets to its network, and a machine must keep its address all the same.
	port, err := binding.NewPort(s.scope.Ctx, s.scope.Child(node.Key, "public-port"), args,
		s.scope.OptionsFor(node, pulumi.IgnoreChanges([]string{"fixedIps"}))...)
	s.ports[node.Key] = slices.Insert(s.ports[node.Key], 0, port)
	return port, err
}
