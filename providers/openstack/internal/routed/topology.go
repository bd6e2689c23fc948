// Package routed builds a cluster or an endpoint in one region, on a network with DHCP behind a router. Public addresses
// are floating IPs, and security groups filter every port.
package routed

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudaddons"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
)

// Settings are the inputs of this topology.
type Settings struct {
	Region                 binding.Region
	ExternalNetwork        input.Value[string]
	SubnetID, IPv6SubnetID input.Value[string]
	Nameservers            input.List[string]
	MTU                    int
	FloatingIP             input.Value[string]
	BalancerFlavor         input.Value[string]
	BalancerProvider       string
	IngressVIP             input.Value[string]
	Servers                servers.Settings
	CloudConfig            *cloudaddons.Args
}

// Topology is the settings, and what the cloud said about them.
type Topology struct {
	settings Settings
	// These are nil if the user named none.
	external           *lookup.ExternalNetwork
	subnet, ipv6Subnet *lookup.Subnet
}

// Inspect looks up the networks that the settings name.
func Inspect(in *providers.Inputs, settings Settings) *Topology {
	t, cloud := &Topology{settings: settings}, lookup.In(in, settings.Region)
	if input.Given(settings.ExternalNetwork) {
		t.external = cloud.ExternalNetwork(property.ExternalNetwork, settings.ExternalNetwork)
	}
	if input.Given(settings.SubnetID) {
		t.subnet = cloud.Subnet(property.Subnet, settings.SubnetID, plan.IPv4)
	}
	t.inspectIPv6Subnet(in)
	t.checkNetworkSettings(in)
	return t
}

// Describe returns the topology's part of what planning must know.
func (t *Topology) Describe() plan.Platform {
	platform := plan.Platform{
		Kinds:            []plan.Kind{octavia.Kind, plan.VIP, plan.DNS},
		DefaultNodeRange: netip.MustParsePrefix("10.0.0.0/22"),
		OwnImage:         input.Given(t.settings.Servers.Image),
	}
	for _, subnet := range []*lookup.Subnet{t.subnet, t.ipv6Subnet} {
		if subnet != nil {
			platform.ExistingNodeRanges = append(platform.ExistingNodeRanges, subnet.CIDR)
		}
	}
	return platform
}

// CheckCluster implements providers.Backend.
func (t *Topology) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) providers.Blueprint {
	ingressVIP := t.checkIngressVIP(in, cluster)
	t.checkNodeRanges(in, cluster.Network.Nodes)
	t.checkExternalNetwork(in, cluster.Endpoint.Public || slices.ContainsFunc(cluster.Pools, func(p *plan.Pool) bool { return p.Public }))
	t.checkEndpoint(in, cluster.Endpoint, cluster.Network.Nodes)
	if cluster.Endpoint.Kind.Named && cluster.Endpoint.Public {
		in.Warnf("endpoint.dnsName", "nodes call this name too: it must give them the control planes' private "+
			"addresses, or they arrive from outside and access.kubernetesCidrs shuts them out")
	}
	flavors := servers.LookUp(in, t.settings.Region, t.settings.Servers, property.Image, cluster, cluster.Pools)
	t.checkPools(in, cluster)
	t.checkNameservers(in)
	checked := checkedCluster{
		plan: cluster, flavors: flavors, ingressVIP: ingressVIP, driver: t.chooseDriver(in, cluster.Endpoint),
		addons: cloudaddons.Check(in, cluster, t.settings.CloudConfig, t.settings.Region),
	}
	if cluster.Addons.On[plan.CSI] {
		checked.zones = lookup.In(in, t.settings.Region).Zones(plan.CSI.Path())
	}

	return providers.Blueprint{
		Frozen: t.frozen(cluster.Endpoint),
		NewSite: func(scope providers.Scope, schematics providers.Schematics) (providers.Site, error) {
			return t.newSite(scope, checked, schematics)
		},
	}
}

// checkedCluster is a cluster and what its checks have found.
type checkedCluster struct {
	plan       *plan.Cluster
	flavors    servers.Flavors
	ingressVIP input.Value[netip.Addr]
	addons     cloudaddons.Config
	driver     driver
	// zones are looked up only for Cinder's driver.
	zones lookup.Zones
}

// CheckEndpoint implements providers.Backend.
func (t *Topology) CheckEndpoint(in *providers.Inputs, endpoint plan.Endpoint, _ []providers.Member) providers.Network {
	if t.ipv6Subnet != nil {
		in.Addf(property.IPv6Subnet, "the endpoint has IPv4 only, as floating IPs have; remove it")
	}
	if input.Given(t.settings.IngressVIP) {
		in.Addf(property.IngressVIP, "only a cluster has an ingress; remove it")
	}
	var nodes input.List[netip.Prefix]
	switch {
	case endpoint.Kind.Named:
	case t.subnet == nil:
		in.Addf(property.Subnet, "is required: give the subnet that the members are on")
	default:
		nodes = append(nodes, t.subnet.CIDR)
		t.checkExternalNetwork(in, endpoint.Public)
	}
	t.checkEndpoint(in, endpoint, nodes)

	for _, api := range firewall.APIsOf(endpoint) {
		open := slices.ContainsFunc(api.Allowed.Known(), func(p netip.Prefix) bool { return p.Bits() == 0 })
		if !api.FilteredByListener && len(api.Allowed) > 0 && !open && !api.Allowed.Unknown() {
			in.Addf(api.AccessPath, "cannot be enforced: on this endpoint only the members' security groups can filter "+
				"the %s API, and those are yours. Put the list there and write 0.0.0.0/0 here, or use kind octavia with "+
				"octaviaProvider amphora and bootstrapVia loadBalancer", api.Title)
		}
	}
	n := t.adoptNetwork()
	n.driver = t.chooseDriver(in, endpoint)
	return n
}
