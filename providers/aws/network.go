package aws

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// network is a VPC, new or the user's.
type network struct {
	id              pulumi.StringOutput
	addresses       input.Value[netip.Prefix]
	private, public tier
	// ipv6Range is nil unless the network is dual-stack. In the user's VPC it is known ahead, as adoptedIPv6.
	ipv6Range   pulumi.StringInput
	adoptedIPv6 netip.Prefix
	// adopted says that the subnets are the user's.
	adopted bool
	// memberGroup is the control planes' security group, or nil if the user keeps it to themselves.
	memberGroup pulumi.StringInput
}

// tier is the private or the public subnets, one a zone.
type tier struct {
	subnets []subnet
	// routing is what gives them a way to the internet.
	routing []pulumi.Resource
}

type subnet struct{ id, zone pulumi.StringOutput }

func (t tier) ids() (ids pulumi.StringArray) {
	for _, s := range t.subnets {
		ids = append(ids, s.id)
	}
	return ids
}

func (t tier) zones() (zones pulumi.StringArray) {
	for _, s := range t.subnets {
		zones = append(zones, s.zone)
	}
	return zones
}

// inZone returns the id of the subnet in the zone that the property at path asks for.
func (t tier) inZone(path, zone string) pulumi.StringOutput {
	return pulumi.All(t.zones(), t.ids()).ApplyT(func(all []any) (string, error) {
		zones, ids := all[0].([]string), all[1].([]string)
		i := slices.Index(zones, zone)
		if i < 0 {
			return "", fmt.Errorf("%s: %w", path, noSubnetError(zone, zones))
		}
		return ids[i], nil
	}).(pulumi.StringOutput)
}

func noSubnetError(zone string, zones []string) error {
	return fmt.Errorf("the cluster has no subnet in %s; choose from %s", zone, strings.Join(zones, ", "))
}

// zoneOf returns the zone of one of the tier's subnets. It is empty for any other.
func (t tier) zoneOf(subnetID pulumi.StringOutput) pulumi.StringOutput {
	return pulumi.All(t.ids(), t.zones(), subnetID).ApplyT(func(all []any) string {
		if i := slices.Index(all[0].([]string), all[2].(string)); i >= 0 {
			return all[1].([]string)[i]
		}
		return ""
	}).(pulumi.StringOutput)
}
