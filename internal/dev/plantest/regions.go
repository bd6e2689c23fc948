package plantest

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Regional is a cloud with the regions GRA7 and GRA9, whose control planes are public.
func Regional() plan.Platform {
	subnets := map[string][2]string{
		"GRA7 controlplane": {"172.16.0.0/21", "fd60::/64"},
		"GRA9 controlplane": {"172.16.16.0/21", "fd60:0:0:2::/64"},
		"GRA9 worker":       {"172.16.24.0/21", "fd60:0:0:3::/64"},
	}
	vips := map[string]string{"GRA7": "172.16.0.5", "GRA9": "172.16.16.5"}

	platform := Cloud
	platform.Kinds = []plan.Kind{plan.VIP}
	platform.Place = func(_ *problem.List, c *plan.Cluster) map[*plan.Pool]plan.Placement {
		placements := map[*plan.Pool]plan.Placement{}
		for _, pool := range c.Pools {
			own := subnets[pool.Region+" "+string(pool.Role)]
			ipv4 := netip.MustParsePrefix(own[0])
			placement := plan.Placement{
				Region: pool.Region, Public: pool.Role == plan.ControlPlane, Subnets: input.ListOf(ipv4, netip.MustParsePrefix(own[1])),
				VIP: input.Of(netip.MustParseAddr(vips[pool.Region])), SeveralVIPs: c.Pools[0].Region != c.Pools[1].Region,
			}
			if !placement.Public {
				placement.Gateway = input.Of(ipv4.Addr().Next())
			}
			placements[pool] = placement
		}
		return placements
	}
	return platform
}

// RegionalRequest is dual-stack, with two control planes in GRA7, and one and a private worker in GRA9.
func RegionalRequest() plan.Request {
	req, size := CloudRequest(), input.Of("m1.medium")
	req.NodeCIDRs = input.ListOf("172.16.0.0/16", "fd60::/56")
	req.ControlPlanes = []plan.PoolRequest{{Name: "cp7", Region: "GRA7", Count: 2, Size: size}, {Name: "cp9", Region: "GRA9", Count: 1, Size: size}}
	req.Workers = []plan.PoolRequest{{Name: "general", Region: "GRA9", Count: 1, Size: size}}
	return req
}
