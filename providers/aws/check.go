package aws

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	// defaultRulesPerGroup is the quota of inbound rules of a security group, unless the account's was raised.
	defaultRulesPerGroup = 60
	// The official AMIs are registered with a disk of minDiskGB.
	minDiskGB, maxDiskGB = 20, 16384
)

func (b *backend) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) providers.Blueprint {
	if input.Given(b.memberGroup) {
		in.Addf("aws.memberSecurityGroupId", "is for an ApiEndpointPair on its own; a cluster makes its groups, so remove it")
	}
	checkTags(in, "tags", in.Tags, nil, cluster.CloudController)
	for _, pool := range cluster.Pools {
		checkTags(in, pool.Path+".tags", pool.Tags, in.Tags, cluster.CloudController)
		checkProfile(in, pool)
		checkDataDisks(in, pool)
		checkGroups(in, cluster, pool)
		if pool.Region != "" && b.region.known() && pool.Region != b.region.name {
			in.Addf(pool.Path+".region", "a cluster on AWS stays in its provider's region, %s; remove it", b.region.name)
		}
		if pool.DiskGB != 0 && (pool.DiskGB < minDiskGB || pool.DiskGB > maxDiskGB) {
			in.Addf(pool.Path+".diskGb", "must be from %d to %d on AWS", minDiskGB, maxDiskGB)
		}
	}
	images := b.findImages(in, cluster)
	b.checkOfferings(in, cluster)
	b.checkAddressQuota(in, cluster)
	checkAccess(in, cluster.Endpoint)
	b.checkFamilies(in, cluster.Endpoint)
	if b.existing == nil {
		b.checkNewVPC(in, cluster)
	} else {
		b.existing.checkEndpoint(in, cluster.Endpoint)
		b.existing.checkCluster(in, cluster)
	}
	checkAddons(in, cluster)
	return providers.Blueprint{
		Frozen:        b.frozen(),
		Disposal:      desired.ShutDown,
		DefaultDiskGB: defaultDiskGB,
		NewSite: func(scope providers.Scope, _ providers.Schematics) (providers.Site, error) {
			return b.newSite(scope, cluster, images)
		},
	}
}

func (b *backend) CheckEndpoint(in *providers.Inputs, endpoint plan.Endpoint, members []providers.Member) providers.Network {
	checkTags(in, "tags", in.Tags, nil, false)
	checkAccess(in, endpoint)
	b.checkFamilies(in, endpoint)
	if b.existing == nil {
		in.Addf(vpcPath, "is missing; name the members' VPC, with privateSubnetIds and publicSubnetIds")
	} else {
		b.existing.checkEndpoint(in, endpoint)
	}
	in.RefuseForEndpoint(map[string]bool{"aws.ami": input.Given(b.ami), "aws.kmsKeyArn": input.Given(b.kmsKey)})
	if endpoint.BootstrapVia == plan.Direct && !input.Given(b.memberGroup) {
		in.Addf("aws.memberSecurityGroupId",
			"is missing; with bootstrapVia direct, the members' own group is what enforces access.talosCidrs")
	}
	for _, member := range members {
		if balancers[endpoint.Kind].takesInstances && member.MachineID == nil {
			in.Addf(member.Path, "a classic ELB takes instances, not addresses; add the instance's id or use kind nlb")
		}
	}
	if b.existing == nil {
		return nil
	}
	n := b.existing.network()
	n.memberGroup = providers.Optional(b.memberGroup)
	return n
}

func (b *backend) frozen() []providers.Frozen {
	const movesEverything = "every node and the endpoint would be replaced"
	region := input.Value[string]{V: b.region.name, Unknown: !b.region.known()}
	existing := b.existing
	if existing == nil {
		existing = &existingVPC{}
	}
	frozen := []providers.Frozen{
		{Path: "aws:region", Value: region, Why: movesEverything},
		{Path: vpcPath, Value: existing.id, Why: movesEverything},
		{Path: "aws.zones", Value: joined(input.ListOf(b.zones...)), Why: "subnets cannot move between zones"},
		{Path: privateSubnetsPath, Value: joined(existing.private.ids()), Why: "nodes and load balancers live in them"},
		{Path: dualStackPath, Value: input.Of(strconv.FormatBool(b.args.DualStack)), Why: "nodes, pods and Services keep the families that they began with"},
		{Path: "aws.kmsKeyArn", Value: b.kmsKey, Why: "a disk keeps its key for life"},
	}
	// A private cluster can gain public subnets later.
	if len(existing.public) > 0 {
		frozen = append(frozen, providers.Frozen{
			Path: publicSubnetsPath, Value: joined(existing.public.ids()), Why: "nodes and load balancers live in them",
		})
	}
	return frozen
}

func checkAccess(in *providers.Inputs, endpoint plan.Endpoint) {
	if rules := len(endpoint.Access.Kubernetes) + len(endpoint.Access.Talos) + 3; rules > defaultRulesPerGroup {
		in.Warnf("access", "the lists need %d rules in one security group, and the default quota is %d; "+
			"merge ranges or raise the quota", rules, defaultRulesPerGroup)
	}
}

func (b *backend) checkNewVPC(in *providers.Inputs, cluster *plan.Cluster) {
	if nat := b.args.NatGateways; nat != "" && nat != NatGatewaysPerZone && nat != NatGatewaysSingle {
		in.Addf("aws.natGateways", "%q is not known; use %s or %s", nat, NatGatewaysPerZone, NatGatewaysSingle)
	}
	b.region.checkZones(in, "aws.zones", b.zones)
	if len(b.zones) > maxZones {
		in.Addf("aws.zones", "a new VPC spans at most %d zones; list fewer, or bring your own VPC", maxZones)
	}
	zones := b.newZones(cluster)
	for _, pool := range cluster.Pools {
		b.region.checkZones(in, pool.Path+".zones", pool.Zones)
		if !in.Has(pool.Path+".zones") && !in.Has("aws.zones") {
			checkPoolZones(in, pool, zones)
		}
	}

	const path = "network.nodeCidrs"
	for _, addresses := range cluster.Network.Nodes.Known() {
		switch {
		case in.Has(path) || !addresses.Addr().Is4():
		case addresses.Bits() < largestVPCBits || addresses.Bits() > smallestVPCBits:
			in.Addf(path, "a new VPC's range must be from /%d to /%d, such as %s",
				largestVPCBits, smallestVPCBits, defaultVPCRange)
		default:
			b.checkRoom(in, cluster, addresses)
		}
	}
}

func checkPoolZones(in *providers.Inputs, pool *plan.Pool, zones []string) {
	for _, zone := range pool.Zones {
		if !slices.Contains(zones, zone) {
			in.Addf(pool.Path+".zones", "%v", noSubnetError(zone, zones))
		}
	}
}

// checkRoom refuses a range whose subnets are too small for the nodes.
func (b *backend) checkRoom(in *providers.Inputs, cluster *plan.Cluster, addresses netip.Prefix) {
	type place struct {
		public bool
		zone   string
	}
	zones := b.newZones(cluster)
	nodes := map[place]int{}
	for _, node := range cluster.Nodes {
		p := place{isPublic(cluster, node.Pool), node.Zone(zones)}
		nodes[p]++
		private, public := subnetRanges(addresses, 0)
		own := private
		if p.public {
			own = public
		}
		if room := 1<<(32-own.Bits()) - reservedPerSubnet; nodes[p] > room && len(zones) > 0 {
			in.Addf("network.nodeCidrs", "its /%d subnets hold %d nodes each, too few for %s; use a larger range",
				own.Bits(), room, node.Pool.Path)
			return
		}
	}
}

func (v *existingVPC) checkEndpoint(in *providers.Inputs, endpoint plan.Endpoint) {
	if !endpoint.Public || in.Has(privateSubnetsPath) {
		return
	}
	if len(v.public) == 0 {
		in.Addf(publicSubnetsPath, "is missing; a public endpoint needs them, or set endpoint.public to false")
		return
	}
	for _, zone := range v.private.zones().Known() {
		if public := v.public.zones(); !public.Unknown() && !slices.Contains(public.Known(), zone) {
			in.Addf(publicSubnetsPath, "has no subnet in %s, and a load balancer serves only its own zones; add one", zone)
		}
	}
}

func (v *existingVPC) checkCluster(in *providers.Inputs, cluster *plan.Cluster) {
	if len(v.private)+len(v.public) == 0 {
		return
	}
	for _, pool := range cluster.Pools {
		subnets, path, fix := v.private, privateSubnetsPath, "set public: true on the pool"
		if isPublic(cluster, pool) {
			subnets, path, fix = v.public, publicSubnetsPath, "make the pool private"
		}
		switch {
		case len(subnets) == 0:
			in.Addf(path, "is missing, and %s needs them; list some, or %s", pool.Path, fix)
		case !subnets.zones().Unknown():
			checkPoolZones(in, pool, subnets.zones().Known())
		}
		if pool.Role == plan.ControlPlane && isPublic(cluster, pool) {
			v.checkPublicControlPlanes(in, pool)
		}
	}
	if cluster.CloudController {
		v.checkNodeNames(in)
	}
}

// checkPublicControlPlanes refuses control planes in a zone that the internal load balancer does not serve.
func (v *existingVPC) checkPublicControlPlanes(in *providers.Inputs, pool *plan.Pool) {
	served, zones := v.private.zones(), pool.Zones
	if len(zones) == 0 {
		zones = v.public.zones().Known()
	}
	for _, zone := range zones {
		if len(served) > 0 && !served.Unknown() && !slices.Contains(served.Known(), zone) {
			in.Addf(pool.Path+".zones", "the internal load balancer has no subnet in %s; choose from %s",
				zone, strings.Join(served.Known(), ", "))
		}
	}
}

// checkNodeNames refuses a network in which the cloud controller would not find its nodes by their private DNS names.
func (v *existingVPC) checkNodeNames(in *providers.Inputs) {
	if v.found != nil && !v.found.EnableDnsHostnames {
		in.Addf(vpcPath, "the cloud controller knows nodes by their private DNS names; enable DNS hostnames on %s", v.id)
	}
	for _, s := range slices.Concat(v.private, v.public) {
		if s.found != nil && s.found.PrivateDnsHostnameTypeOnLaunch == "resource-name" {
			in.Addf(s.path, "%s names instances by id, which is unknown until they run; set its hostname type to ip-name", s.id)
		}
	}
}
