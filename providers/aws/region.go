package aws

import (
	"slices"
	"strings"

	awssdk "github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	maxZones = 3
	// legacyZoneID, a zone of us-east-1, offers no current instance types. Each account knows it by another name.
	legacyZoneID = "use1-az3"
)

// region is where the provider works.
type region struct {
	// name is empty when AWS cannot be asked: the provider's settings are unknown in this preview, or do not work.
	name string
	// zones are sorted by name, and usual are those that a new VPC may get without being asked to.
	zones, usual []string
}

func (r region) known() bool { return r.name != "" }

func readRegion(in *providers.Inputs) region {
	found, err := awssdk.GetAvailabilityZones(in.Ctx, &awssdk.GetAvailabilityZonesArgs{
		// This leaves out Local Zones and Wavelength Zones.
		Filters: []awssdk.GetAvailabilityZonesFilter{{Name: "zone-type", Values: []string{"availability-zone"}}},
	}, pulumi.Parent(in.Parent))
	if _, forVersion7 := in.Ctx.GetConfig("aws:assumeRoles"); forVersion7 && !providers.HasOwnProvider(in.Parent, Name) {
		// Version 6 fails on the setting, or else would build in the account of the login and not in the role's.
		in.Addf("aws", "the stack's aws:assumeRoles is a setting of pulumi-aws 7, and by default the package uses version 6; make an AWS "+
			"provider with those roles in your program, and list it in this component's providers")
		return region{}
	}
	if err != nil {
		in.Addf("aws", "the region's zones cannot be listed; check the AWS provider's region and credentials: %v", err)
		return region{}
	}
	if len(found.Names) == 0 {
		return region{}
	}
	// The provider gives this result the region's name as its id.
	r := region{name: found.Id, zones: slices.Sorted(slices.Values(found.Names))}
	for i, name := range found.Names {
		if i != slices.Index(found.ZoneIds, legacyZoneID) {
			r.usual = append(r.usual, name)
		}
	}
	slices.Sort(r.usual)
	return r
}

func (r region) checkZones(in *providers.Inputs, path string, zones []string) {
	for _, zone := range zones {
		if r.known() && !slices.Contains(r.zones, zone) {
			in.Addf(path, "%q is not a zone of %s; choose from %s", zone, r.name, strings.Join(r.zones, ", "))
		}
	}
}

// candidateZones returns the zones that a new VPC may get, best first.
func (b *backend) candidateZones(cluster *plan.Cluster) []string {
	if len(b.zones) > 0 {
		return b.zones
	}
	zones := namedZones(cluster)
	for _, zone := range b.region.usual {
		if !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

// newZones returns the zones that a new VPC gets.
func (b *backend) newZones(cluster *plan.Cluster) []string {
	zones := b.candidateZones(cluster)
	return zones[:min(len(zones), maxZones)]
}

// zoneCount is the number of zones of a new VPC.
func (b *backend) zoneCount(cluster *plan.Cluster) int {
	if len(b.zones) == 0 && !b.region.known() {
		return maxZones
	}
	return len(b.newZones(cluster))
}

// namedZones returns the zones that pools ask for, sorted.
func namedZones(cluster *plan.Cluster) []string {
	var zones []string
	for _, pool := range cluster.Pools {
		zones = append(zones, pool.Zones...)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
