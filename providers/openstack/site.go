package openstack

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// site is a cluster's network, firewall and machines.
type site struct {
	*network

	scope    providers.Scope
	firewall *firewall
	endpoint *endpoint
	// serverGroup is nil without anti-affinity.
	serverGroup *binding.ServerGroup
	// reservedVIP is nil unless the cluster holds one for an ingress.
	reservedVIP *providers.IngressVIP
	// factoryImages returns the image that the cluster uploads, by region. It is made only if a pool needs it.
	factoryImages func() (map[string]pulumi.StringOutput, error)

	// By node key. Only machines in listed regions have public ports.
	ports, publicPorts map[string]*binding.Port
	servers            map[string]*binding.Instance
}

// newBareSite registers nothing.
func (b *backend) newBareSite(scope providers.Scope, images func() (map[string]pulumi.StringOutput, error)) *site {
	return &site{
		network: b.adoptNetwork(), scope: scope, factoryImages: images,
		ports: map[string]*binding.Port{}, publicPorts: map[string]*binding.Port{}, servers: map[string]*binding.Instance{},
	}
}

func (b *backend) NewSite(scope providers.Scope, cluster *plan.Cluster, image providers.ImageSource) (providers.Site, error) {
	if b.regional() {
		return b.newRegionalSite(scope, cluster, image)
	}
	s := b.newBareSite(scope, sync.OnceValues(func() (map[string]pulumi.StringOutput, error) {
		return image.NewGlanceImages([]string{b.region}, string(b.imageFormat))
	}))
	var err error
	if b.subnet == nil {
		if s.network, err = b.newNetwork(scope, cluster.Network.Nodes); err != nil {
			return nil, err
		}
	}
	if err = s.reserveIngressVIP(); err != nil {
		return nil, err
	}
	if s.firewall, err = newFirewall(scope, b.regionInput(), cluster); err != nil {
		return nil, err
	}
	if s.serverGroup, err = b.newServerGroup(scope); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *site) NewEndpoint(scope providers.Scope, spec plan.Endpoint) (_ providers.Endpoint, err error) {
	s.endpoint, err = s.newEndpoint(scope, spec, s)
	return s.endpoint, err
}

func (s *site) Reserve(node plan.Node) (providers.Slot, error) {
	scope, spec := s.scope, s.endpoint.spec
	controlPlane, tags := node.Pool.Role == plan.ControlPlane, tagList(scope.Tags, node.Pool.Tags)

	args := binding.PortArgs{
		Region: s.regionInput(), Name: pulumi.String(node.Hostname), Tags: tags,
		NetworkID:        s.id,
		FixedIPs:         fixedIPsOn(s.subnetIDs()),
		SecurityGroupIDs: s.firewall.groupsOf(node.Pool),
	}
	if controlPlane && spec.Kind == plan.VIP {
		args.AllowedAddressPairs = []binding.AddressPair{{IPAddress: s.endpoint.addresses.Internal}}
	}
	if controlPlane {
		args.AllowedAddressPairs = append(args.AllowedAddressPairs, s.ingressPairs()...)
	}
	// The VIP goes first, or Neutron could give a node the address that the user chose for it.
	port, err := binding.NewPort(scope.Ctx, scope.Child(node.Key, "port"), args,
		scope.Options(pulumi.DependsOn(s.routed), pulumi.DependsOn(s.beforePorts), pulumi.DependsOn(s.endpoint.reserved()))...)
	if err != nil {
		return providers.Slot{}, err
	}
	s.ports[node.Key] = port
	slot := providers.Slot{Address: s.addressOf(port), MAC: port.MACAddress, MTU: s.mtu}
	if s.ipv6SubnetID != nil {
		slot.IPv6Address = addressOn(port, s.ipv6CIDR)
	}

	if node.Pool.Public || controlPlane && spec.Public && spec.BootstrapVia == plan.Direct {
		public, err := binding.NewFloatingIP(scope.Ctx, scope.Child(node.Key, "floating-ip"), binding.FloatingIPArgs{
			Region: s.regionInput(), Description: pulumi.String(node.Hostname), Tags: tags,
			Pool: providers.StringOutput(s.external.name), PortID: port.ID(),
		}, s.optionsFor(node, keepPool())...)
		if err != nil {
			return providers.Slot{}, err
		}
		slot.PublicAddress = public.Address
	}
	return slot, nil
}

// optionsFor puts what belongs to a control plane under deletionProtection.
func (s *site) optionsFor(node plan.Node, more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	if node.Pool.Role == plan.ControlPlane {
		return s.scope.Protected(more...)
	}
	return s.scope.Options(more...)
}

func (s *site) IDs() providers.IDs {
	controlPlanes, workers := s.firewall.groups[plan.ControlPlane], s.firewall.groups[plan.Worker]
	region := providers.RegionIDs{
		Name: controlPlanes.Region, Network: s.id, Subnet: s.subnetID, Subnets: s.subnetIDs(),
		ControlPlaneSecurityGroup: controlPlanes.ID(), WorkerSecurityGroup: workers.ID(), IngressSecurityGroup: s.firewall.ingressID(),
	}
	if s.external != nil {
		region.ExternalNetwork = providers.StringOutput(s.external.id)
	}
	return providers.IDs{
		Network: s.id, Subnets: region.Subnets, ControlPlaneSecurityGroup: controlPlanes.ID(), WorkerSecurityGroup: workers.ID(),
		Regions: []providers.RegionIDs{region}, IngressVIP: s.reservedVIP,
	}
}
