package aws

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/servicequotas"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	// defaultAddressQuota is a region's, unless the account's was raised.
	defaultAddressQuota = 5
	addressQuotaCode    = "L-0263D0A3"
	// defaultGroupQuota is for one network interface.
	defaultGroupQuota = 5
)

// checkOfferings finds the nodes whose zones lack their instance type. It is silent if AWS does not say.
func (b *backend) checkOfferings(in *providers.Inputs, cluster *plan.Cluster) {
	for _, pool := range cluster.Pools {
		if pool.Size.V == "" || !b.region.known() || in.Has(pool.Path) {
			continue
		}
		offered, err := ec2.GetInstanceTypeOfferings(in.Ctx, &ec2.GetInstanceTypeOfferingsArgs{
			LocationType: new("availability-zone"),
			Filters:      []ec2.GetInstanceTypeOfferingsFilter{{Name: "instance-type", Values: []string{pool.Size.V}}},
		}, pulumi.Parent(in.Parent))
		if err != nil || len(offered.Locations) == 0 {
			continue
		}
		zones, lacking := b.zonesFor(cluster, pool), []string{}
		stranded := slices.DeleteFunc(cluster.NodesOf(pool), func(node plan.Node) bool {
			return node.Zone(zones) == "" || slices.Contains(offered.Locations, node.Zone(zones))
		})
		for _, node := range stranded {
			lacking = append(lacking, node.Zone(zones))
		}
		in.Obstacles.ToMachines(stranded, pool.Path+".zones", "%s is not offered in %s; set the pool's zones to some of %s, or choose another size",
			pool.Size, sortedList(lacking), sortedList(offered.Locations))
	}
}

func sortedList(zones []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(zones))), ", ")
}

// zonesFor returns the zones over which a pool is spread if it names none, or nothing while they are unknown.
func (b *backend) zonesFor(cluster *plan.Cluster, pool *plan.Pool) []string {
	if b.existing == nil {
		return b.newZones(cluster)
	}
	zones := b.existing.private.zones()
	if isPublic(cluster, pool) {
		zones = b.existing.public.zones()
	}
	if zones.Unknown() {
		return nil
	}
	return zones.Known()
}

// checkAddressQuota counts the cluster's own elastic addresses, and not those that the account holds besides.
func (b *backend) checkAddressQuota(in *providers.Inputs, cluster *plan.Cluster) {
	needed := b.natGateways(cluster)
	for _, node := range cluster.Nodes {
		if isPublic(cluster, node.Pool) {
			needed++
		}
	}
	if needed <= defaultAddressQuota || !b.region.known() {
		return
	}
	const fix = "raise the quota " + addressQuotaCode + " of EC2, or use fewer public nodes or aws.natGateways: single"
	quota, err := servicequotas.LookupServiceQuota(in.Ctx, &servicequotas.LookupServiceQuotaArgs{
		ServiceCode: "ec2", QuotaCode: new(addressQuotaCode),
	}, pulumi.Parent(in.Parent))
	switch {
	case err != nil:
		in.Warnf("aws", "the cluster needs %d elastic addresses. The account's quota cannot be read, and the default is %d; "+fix, needed, defaultAddressQuota)
	case int(quota.Value) < needed:
		in.Addf("aws", "the cluster needs %d elastic addresses, and the account's quota in %s is %d; "+fix, needed, b.region.name, int(quota.Value))
	}
}

// natGateways is how many the cluster makes.
func (b *backend) natGateways(cluster *plan.Cluster) int {
	switch hasPrivateNodes := slices.ContainsFunc(cluster.Pools, func(pool *plan.Pool) bool { return !isPublic(cluster, pool) }); {
	case b.existing != nil || !hasPrivateNodes:
		return 0
	case b.args.NatGateways == NatGatewaysSingle:
		return 1
	}
	return b.zoneCount(cluster)
}

func checkGroups(in *providers.Inputs, cluster *plan.Cluster, pool *plan.Pool) {
	path := pool.Path + ".securityGroupIds"
	for _, id := range pool.SecurityGroupIDs {
		checkID(in, path, id, "sg-")
	}
	own := 2 + min(len(cluster.OpeningsTo(pool.Role)), 1)
	if all := own + len(pool.SecurityGroupIDs); all > defaultGroupQuota {
		in.Warnf(path, "with the cluster's %d, a node gets %d security groups, and the default quota is %d; list fewer, or raise it", own, all, defaultGroupQuota)
	}
}
