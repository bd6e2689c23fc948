package routed

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
)

const minimumMTU = 1280

// balancerAnew is why a load balancer's driver and flavor cannot change.
const balancerAnew = "the load balancer that the nodes depend on would be made anew"

func (t *Topology) checkNetworkSettings(in *providers.Inputs) {
	if t.settings.MTU != 0 && t.settings.MTU < minimumMTU {
		in.Addf(property.MTU, "%d is too small; give at least %d, or leave it out for the cloud's default", t.settings.MTU, minimumMTU)
	}
	if t.subnet == nil {
		return
	}
	const existing = "applies only to a network that the cluster makes; remove it, and set it on the one that subnetId names"
	if t.settings.MTU != 0 {
		in.Addf(property.MTU, existing)
	}
	if len(t.settings.Nameservers) > 0 {
		in.Addf(property.Nameservers, existing)
	}
}

// checkNameservers knows that Neutron's default resolver forwards nothing unless the cloud's operator has set it up.
func (t *Topology) checkNameservers(in *providers.Inputs) {
	if t.subnet == nil && len(t.settings.Nameservers) == 0 {
		in.Obstacles.Suspect(property.Nameservers, "it is not set, and some clouds give a new subnet no working DNS; "+
			"if the nodes wait for their time or their images, list resolvers here")
	}
}

func (t *Topology) checkExternalNetwork(in *providers.Inputs, public bool) {
	const choices = "`openstack network list --external` shows the choices"
	switch {
	case t.external == nil && t.subnet == nil:
		in.Addf(property.ExternalNetwork, "is required for the router through which nodes pull images; "+choices)
	case t.external == nil && public:
		in.Addf(property.ExternalNetwork, "is required for floating IPs; "+choices+". Or set endpoint.public to false")
	case t.subnet != nil && public && lookup.In(in, t.settings.Region).LacksRouter(t.subnet, t.external):
		in.Addf(property.Subnet, "the subnet %s has no router to the external network %s, so a floating IP cannot reach it. "+
			"Attach it to one first; if this program does that, put the RouterInterface in this component's dependsOn",
			t.subnet.ID, t.external.Name)
	}
}

func (t *Topology) checkEndpoint(in *providers.Inputs, endpoint plan.Endpoint, nodes input.List[netip.Prefix]) {
	checkAllowListFamilies(in, endpoint, nodes)
	if input.Given(t.settings.FloatingIP) && (!endpoint.Public || endpoint.Kind.Named) {
		in.Addf(property.FloatingIP, "needs a public endpoint of kind octavia or vip; remove it")
	}
	if input.Given(t.settings.BalancerFlavor) && (!endpoint.Kind.Balanced || endpoint.Driver == octavia.OVN) {
		in.Addf(property.BalancerFlavor, "needs kind octavia with octaviaProvider amphora; remove it")
	}
	if endpoint.VIP.V.IsValid() && endpoint.VIP.V == t.gateway(nodes) {
		in.Addf("endpoint.vip", "%s is the router's address; choose another, or leave it out", endpoint.VIP)
	}
}

// gateway returns the router's address on the node subnet, if that is known.
func (t *Topology) gateway(nodes input.List[netip.Prefix]) netip.Addr {
	if t.subnet != nil {
		return t.subnet.Gateway
	}
	if known := nodes.Known(); len(known) > 0 {
		return known[0].Addr().Next()
	}
	return netip.Addr{}
}

func (t *Topology) checkPools(in *providers.Inputs, cluster *plan.Cluster) {
	for _, pool := range cluster.Pools {
		if pool.Region != "" && pool.Region != string(t.settings.Region) {
			in.Addf(pool.Path+".region", "the cluster lives in one region; remove this and set openstack.region, "+
				"or list several under openstack.regions, with the sharedNetwork that joins them")
		}
		if pool.Role == plan.ControlPlane && pool.Public && cluster.Endpoint.BootstrapVia == plan.Handover {
			in.Addf(pool.Path+".public", "a port takes one floating IP, so a public control plane cannot borrow the "+
				"endpoint's; set endpoint.bootstrapVia to direct or loadBalancer")
		}
	}
}

func (t *Topology) frozen(endpoint plan.Endpoint) []providers.Frozen {
	const address = "every kubeconfig and certificate holds the floating IP"
	frozen := []providers.Frozen{
		{Path: property.Regions, Value: input.Of(""), Why: property.AllServersAnew},
		{Path: property.Region, Value: input.Of(string(t.settings.Region)), Why: property.AllServersAnew},
		{Path: property.Subnet, Value: t.subnet.GivenID(), Why: property.AllServersAnew},
		{Path: property.IPv6Subnet, Value: t.ipv6Subnet.GivenID(), Why: "every machine has an address from it"},
	}
	if endpoint.Kind.Balanced {
		frozen = append(frozen, providers.Frozen{Path: plan.DriverPath, Value: input.Of(endpoint.Driver), Why: balancerAnew, OnceBuilt: true})
	}
	if endpoint.Public && t.external != nil {
		frozen = append(frozen,
			providers.Frozen{Path: property.ExternalNetwork, Value: t.external.ID, Why: address},
			providers.Frozen{Path: property.FloatingIP, Value: t.settings.FloatingIP, Why: address})
	}
	return frozen
}

// slaacBits is the only length from which a machine can work out its own address.
const slaacBits = 64

// inspectIPv6Subnet follows the lookup of the IPv4 subnet.
func (t *Topology) inspectIPv6Subnet(in *providers.Inputs) {
	id := t.settings.IPv6SubnetID
	switch {
	case !input.Given(id):
	case t.subnet == nil:
		in.Addf(property.IPv6Subnet, "needs subnetId; to give IPv6 to a network that the cluster makes, add a /64 to network.nodeCidrs instead")
	default:
		t.ipv6Subnet = lookup.In(in, t.settings.Region).Subnet(property.IPv6Subnet, id, plan.IPv6)
		if ipv4, ipv6 := t.subnet.NetworkID, t.ipv6Subnet.NetworkID; !ipv4.Unknown && !ipv6.Unknown && ipv4.V != ipv6.V {
			in.Addf(property.IPv6Subnet, "the subnet %s is on another network than subnetId, and a node has one port; give a subnet of the same network", id)
		}
	}
}

// checkNodeRanges checks those of a network that the cluster makes.
func (t *Topology) checkNodeRanges(in *providers.Inputs, ranges input.List[netip.Prefix]) {
	for _, cidr := range ranges {
		if t.subnet == nil && cidr.V.Addr().Is6() && cidr.V.Bits() != slaacBits {
			in.Addf("network.nodeCidrs", "%s is not a /%d, which SLAAC needs; give a /%[2]d", cidr, slaacBits)
		}
	}
}

// checkAllowListFamilies admits IPv6 entries where callers can reach a control plane's own IPv6 address.
func checkAllowListFamilies(in *providers.Inputs, endpoint plan.Endpoint, nodes input.List[netip.Prefix]) {
	for _, api := range firewall.APIsOf(endpoint) {
		switch {
		case api.Balanced:
			firewall.RefuseIPv6(in, api, "the load balancer has IPv4 only, as Pulumi's provider cannot give it a second address; give the IPv4 range instead")
		case len(nodes) < 2 && !nodes.Unknown():
			firewall.RefuseIPv6(in, api, "the nodes have IPv4 only; give the IPv4 range instead")
		case endpoint.Public && plan.OnlyIPv6(api.Allowed):
			in.Addf(api.AccessPath, "has only IPv6 ranges, and Pulumi calls a floating IP, which is IPv4; add this machine's IPv4 address")
		}
	}
}
