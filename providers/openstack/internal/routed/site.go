package routed

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// site is a cluster's network, firewall and servers.
type site struct {
	scope       providers.Scope
	cluster     checkedCluster
	network     *network
	ownsNetwork bool
	firewall    *firewall.Firewall
	servers     *servers.Servers
	endpoint    *endpoint
	// reservedVIP is nil unless the cluster holds one for an ingress.
	reservedVIP *providers.IngressVIP
	// ports holds each node's, by its key.
	ports map[string]*binding.Port
}

func (t *Topology) newSite(scope providers.Scope, cluster checkedCluster, schematics providers.Schematics) (_ providers.Site, err error) {
	region, settings := t.settings.Region, t.settings.Servers
	s := &site{
		scope: scope, cluster: cluster, network: t.adoptNetwork(), ownsNetwork: t.subnet == nil, ports: map[string]*binding.Port{},
		servers: &servers.Servers{
			Scope: scope, Region: region, Settings: settings, Flavors: cluster.flavors,
			Uploads: &servers.Uploads{Scope: scope, Cluster: cluster.plan, Schematics: schematics, Format: settings.Format, Regions: []binding.Region{region}},
		},
	}
	if s.ownsNetwork {
		if s.network, err = t.newNetwork(scope, cluster.plan.Network.Nodes); err != nil {
			return nil, err
		}
	}
	s.network.driver = cluster.driver
	if err = s.reserveIngressVIP(); err != nil {
		return nil, err
	}
	if s.firewall, err = firewall.NewBetweenNodes(scope, region, cluster.plan); err != nil {
		return nil, err
	}
	s.servers.Firewall = s.firewall
	s.servers.Group, err = servers.NewGroup(scope, region, settings.GroupPolicy)
	return s, err
}

func (s *site) NewEndpoint(scope providers.Scope, spec plan.Endpoint) (_ providers.Endpoint, err error) {
	s.endpoint, err = s.network.newEndpoint(scope, spec, s)
	return s.endpoint, err
}

func (s *site) Reserve(node plan.Node) (providers.Reservation, error) {
	scope, spec := s.scope, s.endpoint.spec
	controlPlane, tagged := node.Pool.Role == plan.ControlPlane, tags.List(scope.Tags, node.Pool.Tags)

	args := binding.PortArgs{
		Region: s.network.region.Input(), Name: pulumi.String(node.Hostname), Tags: tagged,
		NetworkID:        s.network.id,
		FixedIPs:         servers.FixedIPsOn(s.network.subnetIDs()),
		SecurityGroupIDs: s.firewall.GroupsOf(node.Pool),
	}
	if controlPlane && spec.Kind.Shared {
		args.AllowedAddressPairs = []binding.AddressPair{{IPAddress: s.endpoint.addresses.Internal}}
	}
	if controlPlane {
		args.AllowedAddressPairs = append(args.AllowedAddressPairs, s.ingressPairs()...)
	}
	// The VIP goes first, or Neutron could give a node the address that the user chose for it.
	port, err := binding.NewPort(scope.Ctx, scope.Child(node.Key, "port"), args,
		scope.Options(pulumi.DependsOn(s.network.routed), pulumi.DependsOn(s.network.beforePorts), pulumi.DependsOn(s.endpoint.reserved()))...)
	if err != nil {
		return providers.Reservation{}, err
	}
	s.ports[node.Key] = port
	slot := providers.Reservation{Address: s.network.addressOf(port), MAC: port.MACAddress, MTU: s.network.mtu}
	if s.network.ipv6SubnetID != nil {
		slot.IPv6Address = servers.AddressOn(port, s.network.ipv6CIDR)
	}

	if node.Pool.Public || controlPlane && spec.Public && spec.BootstrapVia == plan.Direct {
		public, err := binding.NewFloatingIP(scope.Ctx, scope.Child(node.Key, "floating-ip"), binding.FloatingIPArgs{
			Region: s.network.region.Input(), Description: pulumi.String(node.Hostname), Tags: tagged,
			Pool: providers.StringOutput(s.network.external.Name), PortID: port.ID(),
		}, s.scope.OptionsFor(node, binding.KeepPool())...)
		if err != nil {
			return providers.Reservation{}, err
		}
		slot.PublicAddress = public.Address
	}
	return slot, nil
}

func (s *site) Boot(node plan.Node, config pulumi.StringOutput) (providers.Server, error) {
	server, err := s.servers.Boot(node, config, s.ports[node.Key])
	server.Resources = append(server.Resources, s.firewall.NodeRules...)
	return server, err
}

func (s *site) NewAddons(clusterID pulumi.StringOutput) (providers.CloudAddons, error) {
	cluster, config := s.cluster.plan, &s.cluster.addons
	region := cloudaddons.Region{Name: s.firewall.Group(plan.ControlPlane).Region, Firewall: s.firewall}
	if cluster.CloudController && config.HasOctavia() {
		region.Balancers = &cloudaddons.Balancers{SubnetID: s.network.subnetID, Provider: s.network.driver.name}
		if cluster.Endpoint.Driver == octavia.OVN {
			for _, pool := range cluster.Pools {
				region.Balancers.Groups = append(region.Balancers.Groups, s.firewall.GroupsOf(pool)...)
			}
		}
		if s.network.external != nil {
			region.Balancers.ExternalNetworkID = providers.StringOutput(s.network.external.ID)
		}
	}
	made, err := config.New(s.scope, cluster, clusterID, []cloudaddons.Region{region}, cloudaddons.OneClass(s.cluster.zones))
	made.OwnsNetwork, made.HasDefaultClass = s.ownsNetwork, cluster.Addons.On[plan.CSI]
	return made, err
}

func (s *site) IDs() providers.IDs {
	controlPlanes, workers := s.firewall.Group(plan.ControlPlane), s.firewall.Group(plan.Worker)
	return providers.IDs{
		Network: s.network.id, Subnets: s.network.subnetIDs(), ControlPlaneSecurityGroup: controlPlanes.ID(), WorkerSecurityGroup: workers.ID(),
		Regions: []providers.RegionIDs{{
			Name: controlPlanes.Region, Network: s.network.id, Subnets: s.network.subnetIDs(),
			ControlPlaneSecurityGroup: controlPlanes.ID(), WorkerSecurityGroup: workers.ID(),
		}},
		Firewalls:  []providers.FirewallIDs{{Region: controlPlanes.Region, ControlPlanes: controlPlanes.ID(), Workers: workers.ID()}},
		IngressVIP: s.reservedVIP,
	}
}
