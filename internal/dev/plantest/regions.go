package plantest

import (
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Regional is a cloud with regions of the given names and numbers.
func Regional(numbers map[string]int) plan.Platform {
	var requests []plan.RegionRequest
	for name, number := range numbers {
		requests = append(requests, plan.RegionRequest{Name: name, Number: number})
	}
	platform := Cloud
	platform.Kinds, platform.Regions = []plan.Kind{plan.VIP}, plan.ParseRegions(&problem.List{}, "regions", requests)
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
