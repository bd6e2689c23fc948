package sharedwire

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
)

// site is a cluster on the shared network. A server has a port on that network, and may have one straight on the
// external network, which alone has a firewall: a security group cannot name another region's members.
type site struct {
	scope   providers.Scope
	cluster *plan.Cluster
	addons  cloudaddons.Config
	parts   []*regionPart
	// ports holds each node's by its key, the public one first.
	ports map[string][]*binding.Port
}

// regionPart is what a site has in one region.
type regionPart struct {
	checkedRegion
	name binding.Region
	// scope puts the region's key in front of its children's names.
	scope                 providers.Scope
	nameservers           input.List[string]
	publicIDs, privateIDs pulumi.StringArray
	router                *binding.Router
	// routed is the router's interface on the private IPv4 subnet.
	routed   pulumi.Resource
	firewall *firewall.Firewall
	booter   *servers.Servers
}

func (s *site) addRegions(regions []checkedRegion, settings Settings, schematics providers.Schematics) (err error) {
	s.ports = map[string][]*binding.Port{}
	uploads := &servers.Uploads{Scope: s.scope, Cluster: s.cluster, Schematics: schematics, Format: settings.Servers.Format, Regions: s.regionsWithoutImage(regions)}
	for _, region := range regions {
		name := binding.Region(region.Name)
		p := &regionPart{
			checkedRegion: region, name: name, scope: s.scope.Within(region.Key), nameservers: settings.Nameservers,
			booter: &servers.Servers{Scope: s.scope, Region: name, Settings: region.servers, Flavors: region.flavors, Uploads: uploads},
		}
		if err := p.newNetwork(); err != nil {
			return err
		}
		ingressPools := slices.DeleteFunc(slices.Clone(s.cluster.Addons.Ingress.Pools), func(pool *plan.Pool) bool { return !slices.Contains(p.Pools, pool) })
		if p.firewall, err = firewall.New(p.scope, name, s.cluster, ingressPools); err != nil {
			return err
		}
		p.booter.Firewall = p.firewall
		if p.ControlPlanes > 0 {
			if p.booter.Group, err = servers.NewGroup(p.scope, name, settings.Servers.GroupPolicy); err != nil {
				return err
			}
		}
		s.parts = append(s.parts, p)
	}
	return nil
}

// regionsWithoutImage returns the regions in which some node needs the image that the pools share.
func (s *site) regionsWithoutImage(regions []checkedRegion) (names []binding.Region) {
	for _, region := range regions {
		if slices.ContainsFunc(s.cluster.Nodes, func(n plan.Node) bool {
			return n.Pool.Region == region.Name && region.flavors[n.Pool].NeedsUpload() && servers.SharesImage(s.cluster, n.Pool)
		}) {
			names = append(names, binding.Region(region.Name))
		}
	}
	return names
}

func (s *site) partOf(node plan.Node) *regionPart {
	return s.parts[slices.IndexFunc(s.parts, func(p *regionPart) bool { return slices.Contains(p.Pools, node.Pool) })]
}

func (s *site) serving() []*regionPart {
	return slices.DeleteFunc(slices.Clone(s.parts), func(p *regionPart) bool { return p.ControlPlanes == 0 })
}

func (s *site) Boot(node plan.Node, config pulumi.StringOutput) (providers.Server, error) {
	return s.partOf(node).booter.Boot(node, config, s.ports[node.Key]...)
}

// NewAddons gives Services no load balancers, since every region's controller would build one for each Service.
func (s *site) NewAddons(clusterID pulumi.StringOutput) (providers.CloudAddons, error) {
	var regions []cloudaddons.Region
	for _, p := range s.parts {
		regions = append(regions, cloudaddons.Region{
			Key: p.Key, Listed: p.Name, Name: pulumi.String(p.Name), Firewall: p.firewall, PublicNetwork: providers.StringOutput(p.external.Name),
		})
	}
	made, err := s.addons.New(s.scope, s.cluster, clusterID, regions, cloudaddons.ClassPerRegion)
	made.OwnsNetwork = true
	return made, err
}

func (s *site) IDs() (ids providers.IDs) {
	for _, p := range s.parts {
		name, controlPlanes, workers := pulumi.String(p.Name), p.firewall.Group(plan.ControlPlane).ID(), p.firewall.Group(plan.Worker).ID()
		region := providers.RegionIDs{
			Name: name, Network: providers.StringOutput(p.sharedID), Subnets: slices.Concat(p.publicIDs, p.privateIDs),
			ControlPlaneSecurityGroup: controlPlanes, WorkerSecurityGroup: workers, NATAddress: natAddressOf(p.router),
		}
		if p.ControlPlanes > 0 {
			region.VIP = providers.StringOutput(p.VIP())
			ids.Firewalls = append(ids.Firewalls, providers.FirewallIDs{Key: p.Key, Region: name, ControlPlanes: controlPlanes, Workers: workers})
		}
		ids.Regions = append(ids.Regions, region)
	}
	return ids
}
