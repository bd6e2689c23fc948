package openstack

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// regionalSite is a cluster on a layer 2 network that regions share. A machine has a port on that network, and one
// straight on the external network, which alone has a firewall: a security group cannot name another region's members.
type regionalSite struct {
	cluster *plan.Cluster
	scope   providers.Scope
	parts   map[*plan.Region]*regionPart
}

// regionPart is what a regionalSite has in one region.
type regionPart struct {
	*region

	planned *plan.Region
	// scope puts the region's key in front of its children's names.
	scope           providers.Scope
	public, private pulumi.StringArray
	router          *binding.Router
	// routed is the router's interface on the private IPv4 subnet.
	routed pulumi.Resource
	// machines boots the region's servers, and holds its security groups.
	machines *site
}

func (b *backend) newRegionalSite(scope providers.Scope, cluster *plan.Cluster, image providers.ImageSource) (providers.Site, error) {
	s := &regionalSite{cluster: cluster, scope: scope, parts: map[*plan.Region]*regionPart{}}
	images := sync.OnceValues(func() (map[string]pulumi.StringOutput, error) {
		return image.NewGlanceImages(b.regionsWithoutImage(cluster), string(b.imageFormat))
	})
	for _, planned := range cluster.Regions {
		part := &regionPart{region: b.regions[planned.Name], planned: planned, scope: scope.Within(planned.Key)}
		part.machines = part.newBareSite(scope, images)
		err := part.carve()
		if err == nil {
			ingressPools := slices.DeleteFunc(slices.Clone(cluster.Addons.Ingress.Pools), func(pool *plan.Pool) bool { return cluster.RegionOf(pool) != planned })
			part.machines.firewall, err = newGroups(part.scope, part.regionInput(), ingressPools)
		}
		if err == nil && planned.ControlPlanes > 0 {
			part.machines.serverGroup, err = part.newServerGroup(part.scope)
		}
		if err != nil {
			return nil, err
		}
		s.parts[planned] = part
	}
	return s, nil
}

// regionsWithoutImage returns the regions in which some node needs the image that the cluster uploads.
func (b *backend) regionsWithoutImage(cluster *plan.Cluster) []string {
	var names []string
	for _, region := range cluster.Regions {
		if slices.ContainsFunc(cluster.Nodes, func(n plan.Node) bool { return n.Pool.Region == region.Name && !input.Given(b.imageIDs[n.Pool]) }) {
			names = append(names, region.Name)
		}
	}
	return names
}

func (s *regionalSite) partOf(node plan.Node) *regionPart {
	return s.parts[s.cluster.RegionOf(node.Pool)]
}

func (s *regionalSite) Reserve(node plan.Node) (providers.Slot, error) {
	part, public := s.partOf(node), s.cluster.IsPublic(node.Pool)
	args := binding.PortArgs{
		Region: part.regionInput(), Name: pulumi.String(node.Hostname), Tags: tagList(s.scope.Tags, node.Pool.Tags),
		NetworkID:           providers.StringOutput(part.sharedID),
		PortSecurityEnabled: pulumi.Bool(false), NoSecurityGroups: pulumi.Bool(true),
	}
	subnetIDs, options := part.public, s.scope.Options()
	if !public {
		subnetIDs, options = part.private, s.scope.Options(pulumi.DependsOn([]pulumi.Resource{part.routed}))
	}
	args.FixedIPs = fixedIPsOn(subnetIDs)
	port, err := binding.NewPort(s.scope.Ctx, s.scope.Child(node.Key, "port"), args, options...)
	if err != nil {
		return providers.Slot{}, err
	}
	part.machines.ports[node.Key] = port

	subnets := s.cluster.SubnetsOf(node.Pool)
	slot := providers.Slot{Address: addressOn(port, subnets[0]), MAC: port.MACAddress, MTU: pulumi.Int(part.sharedMTU)}
	dualStack := len(subnets) > 1
	if dualStack {
		slot.IPv6Address = addressOn(port, subnets[1])
	}
	if !public && !dualStack {
		return slot, nil
	}
	if port, err = part.newPublicPort(node, public); err != nil {
		return providers.Slot{}, err
	}
	if public {
		slot.PublicAddress = addressOn(port, input.Of(anyIPv4))
	}
	if dualStack {
		slot.PublicIPv6Address = addressOn(port, input.Of(anyIPv6))
	}
	return slot, nil
}

// newPublicPort leaves the addresses to Neutron, which gives one of each family. A private node takes IPv6 alone.
func (p *regionPart) newPublicPort(node plan.Node, withIPv4 bool) (*binding.Port, error) {
	m := p.machines
	args := binding.PortArgs{
		Region: p.regionInput(), Name: pulumi.String(node.Hostname + "-public"), Tags: tagList(m.scope.Tags, node.Pool.Tags),
		NetworkID:        providers.StringOutput(p.external.id),
		SecurityGroupIDs: m.firewall.groupsOf(node.Pool),
	}
	if !withIPv4 {
		args.FixedIPs = []binding.FixedIP{{SubnetID: providers.StringOutput(p.externalIPv6)}}
	}
	// The cloud may add subnets to its network, and a machine must keep its address all the same.
	port, err := binding.NewPort(m.scope.Ctx, m.scope.Child(node.Key, "public-port"), args,
		m.optionsFor(node, pulumi.IgnoreChanges([]string{"fixedIps"}))...)
	m.publicPorts[node.Key] = port
	return port, err
}

func (s *regionalSite) Boot(node plan.Node, config pulumi.StringOutput) (providers.Machine, error) {
	return s.partOf(node).machines.Boot(node, config)
}

func (s *regionalSite) IDs() providers.IDs {
	var ids providers.IDs
	for _, planned := range s.cluster.Regions {
		part := s.parts[planned]
		region := providers.RegionIDs{
			Key: planned.Key, Name: pulumi.String(planned.Name),
			Network: providers.StringOutput(part.sharedID), ExternalNetwork: providers.StringOutput(part.external.id),
			Subnet: part.public[0], Subnets: slices.Concat(part.public, part.private),
			ControlPlaneSecurityGroup: part.machines.firewall.groups[plan.ControlPlane].ID(),
			WorkerSecurityGroup:       part.machines.firewall.groups[plan.Worker].ID(),
			IngressSecurityGroup:      part.machines.firewall.ingressID(),
			NATAddress:                natAddressOf(part.router),
		}
		if planned.ControlPlanes > 0 {
			region.VIP = providers.StringOutput(planned.VIP())
		}
		ids.Regions = append(ids.Regions, region)
	}
	return ids
}

// regionalEndpoint is a VIP in each region that has control planes. The VIPs lie outside the subnets' allocation pools
// and local ports have no port security, so they need no port and no address pair.
type regionalEndpoint struct {
	addresses providers.Addresses
	// rules open the APIs on the control planes' public ports.
	rules []pulumi.Resource
}

func (s *regionalSite) NewEndpoint(scope providers.Scope, spec plan.Endpoint) (providers.Endpoint, error) {
	e, serving := &regionalEndpoint{}, s.cluster.ServingRegions()
	first := providers.StringOutput(serving[0].VIP())
	e.addresses = providers.Addresses{Internal: first, External: first, AtMembers: spec.Public}
	for i, region := range serving {
		if i > 0 {
			e.addresses.MoreInternal = append(e.addresses.MoreInternal, providers.StringOutput(region.VIP()))
		}
		for _, api := range apisOf(spec) {
			rules, err := s.parts[region].machines.firewall.admitRanges(scope.Within(region.Key), api, api.allowed)
			if err != nil {
				return nil, err
			}
			e.rules = append(e.rules, rules...)
		}
	}
	return e, nil
}

func (e *regionalEndpoint) Addresses() providers.Addresses { return e.addresses }

func (e *regionalEndpoint) Serve([]providers.Member) ([]pulumi.Resource, error) { return e.rules, nil }

func (e *regionalEndpoint) Publish([]pulumi.Resource) ([]pulumi.Resource, error) { return e.rules, nil }
