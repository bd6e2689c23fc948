package sharedwire

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Every machine's address rests on these.
func TestARegionsNumberDecidesItsAddresses(t *testing.T) {
	regions := laidOut(t, plantest.RegionalRequest(), map[string]int{"GRA7": 16, "GRA9": 2})
	var described []string
	for _, r := range regions {
		first, last := r.Private.NodeAddresses()
		described = append(described, fmt.Sprint(r.Name, " ", r.Public, r.Private, r.VIP(), r.Gateway(), first, last))
	}
	assert.Equal(t, []string{
		"GRA9 [172.16.16.0/21 fd60:0:0:2::/64] [172.16.24.0/21 fd60:0:0:3::/64] 172.16.16.5 172.16.24.1 172.16.24.10 172.16.31.254",
		"GRA7 [172.16.240.0/21 fd60:0:0:1e::/64] [172.16.248.0/21 fd60:0:0:1f::/64] 172.16.240.5 172.16.248.1 172.16.248.10 172.16.255.254",
	}, described)
}

func TestAllRegionsFitTheirRangesWithoutOverlap(t *testing.T) {
	numbers := map[string]int{"GRA7": 1, "GRA9": 2}
	for number := 3; number <= maxRegions; number++ {
		numbers[fmt.Sprint("R", number)] = number
	}
	for _, ranges := range [][]string{{"10.0.0.0/8", "fd00::/8"}, {"192.168.252.0/22", "fd60:0:0:ffe0::/59"}} {
		req := plantest.RegionalRequest()
		req.NodeCIDRs = input.ListOf(ranges...)
		req.PodCIDRs, req.ServiceCIDRs = input.ListOf("100.64.0.0/16"), input.ListOf("100.65.0.0/20")
		var taken []netip.Prefix
		for _, region := range laidOut(t, req, numbers) {
			for _, side := range []subnets{region.Public, region.Private} {
				for i, subnet := range side {
					require.True(t, netip.MustParsePrefix(ranges[i]).Contains(subnet.V.Addr()), subnet)
					for _, other := range taken {
						require.False(t, other.Overlaps(subnet.V), "%s and %s", other, subnet)
					}
					taken = append(taken, subnet.V)
				}
			}
		}
		assert.Len(t, taken, 4*maxRegions)
	}
}

func spread(controlPlanes ...int) (plan.Request, plan.Platform) {
	req, numbers := plantest.RegionalRequest(), map[string]int{}
	req.ControlPlanes, req.Workers = nil, nil
	for i, count := range controlPlanes {
		name := fmt.Sprint("R", i+1)
		numbers[name] = i + 1
		req.ControlPlanes = append(req.ControlPlanes, plan.PoolRequest{Name: "cp" + name, Region: name, Count: count, Size: input.Of("small")})
		req.Workers = append(req.Workers, plan.PoolRequest{Name: name, Region: name, Count: 1, Size: input.Of("small")})
	}
	return req, regional(numbers)
}

func TestWorkersCallTheirOwnRegionOrElseTheFirstThatServes(t *testing.T) {
	req, platform := spread(0, 2, 1, 0)
	c := plantest.Build(t, req, platform)
	var called []string
	for _, pool := range c.Pools[len(req.ControlPlanes):] {
		called = append(called, pool.Placement.VIP.String())
	}
	assert.Equal(t, []string{"172.16.16.5", "172.16.16.5", "172.16.32.5", "172.16.16.5"}, called)
}

func TestWarnsWhenOneRegionHoldsTheQuorum(t *testing.T) {
	for _, c := range []struct {
		controlPlanes []int
		warning       string
	}{
		{[]int{3}, ""}, // Its loss is the cluster's, which needs no saying.
		{[]int{3, 0}, "R1 has 3 of 3 control planes"},
		{[]int{1, 2}, "R2 has 2 of 3 control planes"},
		{[]int{1, 1, 3}, "R3 has 3 of 5 control planes"},
		{[]int{1, 1, 1}, ""},
		{[]int{2, 2, 1}, ""},
		{[]int{3, 3, 1}, ""},
	} {
		var problems problem.List
		req, platform := spread(c.controlPlanes...)
		plan.Build(&problems, req, platform)
		require.NoError(t, problems.Err())
		if c.warning == "" {
			assert.Empty(t, problems.Warnings, c.controlPlanes)
		} else if assert.Len(t, problems.Warnings, 1, c.controlPlanes) {
			assert.Contains(t, problems.Warnings[0].Reason, c.warning)
		}
	}
}

func TestAnUnknownRangeLeavesTheRegionsAddressesUnknown(t *testing.T) {
	req := plantest.RegionalRequest()
	req.NodeCIDRs = input.List[string]{{Unknown: true}}
	region := laidOut(t, req, map[string]int{"GRA7": 1, "GRA9": 2})[0]
	assert.True(t, region.VIP().Unknown)
	assert.True(t, region.Gateway().Unknown)
}

func listing(numbers map[string]int) []listedRegion {
	var settings []RegionSettings
	for name, number := range numbers {
		settings = append(settings, RegionSettings{Name: name, Number: number})
	}
	return parseRegions(&problem.List{}, "regions", settings)
}

func regional(numbers map[string]int) plan.Platform {
	platform := plantest.Cloud
	platform.Kinds, platform.Place = []plan.Kind{plan.VIP}, (&Topology{listed: listing(numbers)}).Describe().Place
	return platform
}

func laidOut(t *testing.T, req plan.Request, numbers map[string]int) layout {
	return layOut(&problem.List{}, listing(numbers), plantest.Build(t, req, regional(numbers)))
}
