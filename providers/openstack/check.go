package openstack

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

func (b *backend) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) []providers.Frozen {
	b.checkIngressVIP(in, cluster)
	if b.regional() {
		return b.checkRegionalCluster(in, cluster)
	}
	b.checkNodeRanges(in, cluster.Network.Nodes)
	public := cluster.Endpoint.Public || slices.ContainsFunc(cluster.Pools, func(p *plan.Pool) bool { return p.Public })
	b.checkExternalNetwork(in, public)
	b.checkEndpoint(in, cluster.Endpoint, cluster.Network.Nodes)
	if cluster.Endpoint.Kind == plan.DNS && cluster.Endpoint.Public {
		in.Warnf("endpoint.dnsName", "nodes call this name too: it must give them the control planes' private "+
			"addresses, or they arrive from outside and access.kubernetesCidrs shuts them out")
	}
	b.checkPools(in, cluster)
	return b.frozen(cluster.Endpoint)
}

func (b *backend) CheckEndpoint(in *providers.Inputs, endpoint plan.Endpoint, _ []providers.Member) {
	if b.regional() {
		in.Addf(pathRegions, "an endpoint over your own machines lives in one region; remove it, and give subnetId")
		return
	}
	if b.ipv6Subnet != nil {
		in.Addf(pathIPv6Subnet, "the endpoint has IPv4 only, as floating IPs have; remove it")
	}
	if input.Given(in.String(pathIngressVIP, b.args.ControlPlaneIngressVIP)) {
		in.Addf(pathIngressVIP, "only a cluster has an ingress; remove it")
	}
	var nodes input.List[netip.Prefix]
	switch {
	case endpoint.Kind == plan.DNS:
	case b.subnet == nil:
		in.Addf(pathSubnet, "is required: give the subnet that the members are on")
	default:
		nodes = append(nodes, b.subnet.cidr)
		b.checkExternalNetwork(in, endpoint.Public)
	}
	b.checkEndpoint(in, endpoint, nodes)

	for _, api := range apisOf(endpoint) {
		open := slices.ContainsFunc(api.allowed.Known(), func(p netip.Prefix) bool { return p.Bits() == 0 })
		if !api.filteredByListener && len(api.allowed) > 0 && !open && !api.allowed.Unknown() {
			in.Addf(api.accessPath, "cannot be enforced: on this endpoint only the members' security groups can filter "+
				"the %s API, and those are yours. Put the list there and write 0.0.0.0/0 here, or use kind octavia with "+
				"octaviaProvider amphora and bootstrapVia loadBalancer", api.title)
		}
	}
}

func (b *backend) checkNetworkSettings(in *providers.Inputs) {
	if input.Given(in.String(pathSharedNetwork, b.args.SharedNetwork)) {
		in.Addf(pathSharedNetwork, "needs openstack.regions; list them, each with a name and a number, or remove this")
	}
	if b.args.MTU != 0 && b.args.MTU < minimumMTU {
		in.Addf(pathMTU, "%d is too small; give at least %d, or leave it out for the cloud's default", b.args.MTU, minimumMTU)
	}
	if b.subnet == nil {
		return
	}
	const existing = "applies only to a network that the cluster makes; remove it, and set it on the one that subnetId names"
	if b.args.MTU != 0 {
		in.Addf(pathMTU, existing)
	}
	if len(b.nameservers) > 0 {
		in.Addf(pathNameservers, existing)
	}
}

func (b *backend) checkExternalNetwork(in *providers.Inputs, public bool) {
	const choices = "`openstack network list --external` shows the choices"
	switch {
	case b.external == nil && b.subnet == nil:
		in.Addf(pathExternalNetwork, "is required for the router through which nodes pull images; "+choices)
	case b.external == nil && public:
		in.Addf(pathExternalNetwork, "is required for floating IPs; "+choices+". Or set endpoint.public to false")
	case b.subnet != nil && public && b.cloud(in).lacksRouter(b.subnet, b.external):
		in.Addf(pathSubnet, "the subnet %s has no router to the external network %s, so a floating IP cannot reach it. "+
			"Attach it to one first; if this program does that, put the RouterInterface in this component's dependsOn",
			b.subnet.id, b.external.name)
	}
}

func (b *backend) checkEndpoint(in *providers.Inputs, endpoint plan.Endpoint, nodes input.List[netip.Prefix]) {
	checkAllowListFamilies(in, endpoint, nodes)
	if input.Given(b.floatingIP) && (!endpoint.Public || endpoint.Kind == plan.DNS) {
		in.Addf(pathFloatingIP, "needs a public endpoint of kind octavia or vip; remove it")
	}
	if input.Given(b.balancerFlavor) && (endpoint.Kind != plan.Octavia || endpoint.OctaviaProvider == plan.OVN) {
		in.Addf(pathBalancerFlavor, "needs kind octavia with octaviaProvider amphora; remove it")
	}
	if endpoint.VIP.V.IsValid() && endpoint.VIP.V == b.gateway(nodes) {
		in.Addf("endpoint.vip", "%s is the router's address; choose another, or leave it out", endpoint.VIP)
	}
}

// gateway returns the router's address on the node subnet, if that is known.
func (b *backend) gateway(nodes input.List[netip.Prefix]) netip.Addr {
	if b.subnet != nil {
		return b.subnet.gateway
	}
	if known := nodes.Known(); len(known) > 0 {
		return known[0].Addr().Next()
	}
	return netip.Addr{}
}

// checkMachines looks up the flavors and images of the pools in the backend's region.
func (b *backend) checkMachines(in *providers.Inputs, imagePath string, pools []*plan.Pool) {
	cloud := b.cloud(in)
	var image input.Value[string]
	if input.Given(b.image) {
		image = cloud.imageID(imagePath, b.image)
		if b.args.ImageFormat != "" {
			in.Addf(pathImageFormat, "applies only to an image that the cluster uploads; remove it, or %s", imagePath)
		}
	}
	for _, pool := range pools {
		b.sizeIsID[pool] = cloud.isFlavorID(pool.Path+".size", pool.Size)
		b.imageIDs[pool] = image
		if input.Given(pool.Image) {
			b.imageIDs[pool] = cloud.imageID(pool.Path+".image", pool.Image)
		}
		CheckTags(&in.List, pool.Path+".tags", pool.Tags)
	}
}

func (b *backend) checkPools(in *providers.Inputs, cluster *plan.Cluster) {
	b.checkMachines(in, pathImage, cluster.Pools)
	b.checkVolumeType(in, cluster)
	for _, pool := range cluster.Pools {
		if pool.Region != "" && pool.Region != b.region {
			in.Addf(pool.Path+".region", "the cluster lives in one region; remove this and set openstack.region, "+
				"or list several under openstack.regions, with the sharedNetwork that joins them")
		}
		if pool.Role == plan.ControlPlane && pool.Public && cluster.Endpoint.BootstrapVia == plan.Handover {
			in.Addf(pool.Path+".public", "a port takes one floating IP, so a public control plane cannot borrow the "+
				"endpoint's; set endpoint.bootstrapVia to direct or loadBalancer")
		}
	}
}

func (b *backend) checkVolumeType(in *providers.Inputs, cluster *plan.Cluster) {
	if input.Given(b.volumeType) && !slices.ContainsFunc(cluster.Pools, func(p *plan.Pool) bool { return p.DiskGB > 0 }) {
		in.Addf(pathVolumeType, "no pool boots from a volume; set diskGb on a pool, or remove this")
	}
}

// Why a setting cannot change.
const (
	everything   = "every server would be made anew at once"
	balancerAnew = "the load balancer that the nodes depend on would be made anew"
)

// frozenLayout returns what both a cluster in one region and one that lists its regions must keep.
func (b *backend) frozenLayout() []providers.Frozen {
	listed := ""
	if b.regional() {
		listed = "a list of regions"
	}
	return []providers.Frozen{
		{Path: pathRegions, Value: input.Of(listed), Why: everything},
		{Path: pathAntiAffinity, Value: input.Of(string(b.antiAffinity)), Why: "a server cannot change its group"},
	}
}

func (b *backend) frozen(endpoint plan.Endpoint) []providers.Frozen {
	const address = "every kubeconfig and certificate holds the floating IP"
	frozen := append(b.frozenLayout(),
		providers.Frozen{Path: pathRegion, Value: input.Of(b.region), Why: everything},
		providers.Frozen{Path: pathSubnet, Value: b.subnet.givenID(), Why: everything},
		providers.Frozen{Path: pathIPv6Subnet, Value: b.ipv6Subnet.givenID(), Why: "every machine has an address from it"})
	if endpoint.Kind == plan.Octavia {
		frozen = append(frozen, providers.Frozen{Path: pathOctaviaProvider, Value: input.Of(endpoint.OctaviaProvider), Why: balancerAnew, OnceBuilt: true})
	}
	if endpoint.Public && b.external != nil {
		frozen = append(frozen,
			providers.Frozen{Path: pathExternalNetwork, Value: b.external.id, Why: address},
			providers.Frozen{Path: pathFloatingIP, Value: b.floatingIP, Why: address})
	}
	return frozen
}

func checkIPv4(in *providers.Inputs, path string, value input.Value[string]) {
	if address, _ := netip.ParseAddr(value.V); value.V != "" && !address.Is4() {
		in.Addf(path, "%s is not an IPv4 address; write one such as 203.0.113.10", value)
	}
}

// oneOf returns the choice that was typed, in any case, or the first if none was.
func oneOf[T ~string](problems *problem.List, path string, typed T, choices ...T) T {
	text := strings.ToLower(strings.TrimSpace(string(typed)))
	if slices.Contains(choices, T(text)) {
		return T(text)
	}
	if text != "" {
		problems.Addf(path, "%q is not one of %v", typed, choices)
	}
	return choices[0]
}
