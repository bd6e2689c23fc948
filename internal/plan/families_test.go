package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func dualStackMetal() plan.Request {
	req := plantest.MetalRequest()
	req.NodeCIDRs = input.ListOf("2001:DB8::/64", "10.5.0.0/24")
	return req
}

func TestRangesFollowTheNodesFamilies(t *testing.T) {
	const (
		nodes    = "[IPv4 IPv6] [10.5.0.0/24 2001:db8::/64] "
		pods     = "[10.244.0.0/16 fc00:db8:10::/56] "
		services = "[10.96.0.0/12 fc00:db8:20::/112]"
	)
	for want, edit := range map[string]func(r *plan.Request){
		nodes + pods + services:                         func(*plan.Request) {},
		nodes + "[10.8.0.0/16] [10.96.0.0/12]":          func(r *plan.Request) { r.PodCIDRs = input.ListOf("10.8.0.0/16") },
		nodes + "[10.244.0.0/16] [10.9.0.0/16]":         func(r *plan.Request) { r.ServiceCIDRs = input.ListOf("10.9.0.0/16") },
		nodes + "[10.8.0.0/16 fd00:8::/56] " + services: func(r *plan.Request) { r.PodCIDRs = input.ListOf("10.8.0.0/16", "fd00:8::/56") },
		"[IPv4] [10.5.0.0/24 [unknown]] [10.244.0.0/16 [unknown]] [10.96.0.0/12 [unknown]]": func(r *plan.Request) {
			r.NodeCIDRs = input.List[string]{input.Of("10.5.0.0/24"), {Unknown: true}}
		},
		"[IPv6 IPv4] [2001:db8::/64 10.5.0.0/24] [fc00:db8:10::/56 10.244.0.0/16] [fc00:db8:20::/112 10.96.0.0/12]": func(r *plan.Request) {
			r.ControlPlanes[0].Machines, r.Workers = []plan.MachineRequest{{Address: input.Of("2001:db8::11")}}, nil
		},
	} {
		req := dualStackMetal()
		edit(&req)
		network := plantest.Build(t, req, plantest.Metal).Network
		assert.Equal(t, want, fmt.Sprintf("%v %v %v %v", network.Families(), network.Nodes, network.Pods, network.Services))
	}
}

func TestFamilyRefusalsOnMetal(t *testing.T) {
	both := input.ListOf("10.8.0.0/16", "fd00:8::/56")
	refusals{
		`network.serviceCidrs: its families differ`: func(r *plan.Request) { r.PodCIDRs, r.ServiceCIDRs = both, input.ListOf("10.9.0.0/16") },
		`network.podCidrs: its first range is IPv6`: func(r *plan.Request) { r.PodCIDRs = input.ListOf("fd00:8::/56", "10.8.0.0/16") },
		`network.podCidrs: it has an IPv6 range, and the nodes have no address`: func(r *plan.Request) {
			r.NodeCIDRs, r.PodCIDRs = input.ListOf("10.5.0.0/24"), both
		},
		`network.podCidrs: 2001:db8::/56 overlaps 2001:db8::/64`: func(r *plan.Request) { r.PodCIDRs = input.ListOf("10.8.0.0/16", "2001:db8::/56") },
		`network.serviceCidrs: fd00:9::/64 is too large`:         func(r *plan.Request) { r.ServiceCIDRs = input.ListOf("10.9.0.0/16", "fd00:9::/64") },
		`endpoint.vip: 2001:db8:1::10 is outside`:                func(r *plan.Request) { r.Endpoint.VIP = input.Of("2001:db8:1::10") },
		`workers[0].machines[0].address: 2001:db8::21 is IPv6, and controlPlanes[0].machines[0].address is IPv4`: func(r *plan.Request) {
			r.Workers[0].Machines[0].Address = input.Of("2001:db8::21")
		},
	}.check(t, dualStackMetal, plantest.Metal)
}

func TestFamilyRefusalsOnClouds(t *testing.T) {
	dualStack := func(r *plan.Request) { r.NodeCIDRs = input.ListOf("10.0.0.0/24", "fd00::/64") }
	refusals{
		`network.nodeCidrs: machines on openstack need IPv4 too`: func(r *plan.Request) { r.NodeCIDRs = input.ListOf("fd00::/64") },
		`access.talosCidrs[0]: :: alone admits nobody`:           func(r *plan.Request) { r.Endpoint.TalosCIDRs = input.ListOf("::") },
	}.check(t, plantest.CloudRequest, plantest.Cloud)

	refusing, assigning := plantest.Cloud, plantest.Cloud
	refusing.RefuseIPv6, assigning.AssignsIPv6 = "there is none; remove it", true
	refusals{`network.nodeCidrs: fd00::/64 is IPv6, and there is none`: dualStack}.check(t, plantest.CloudRequest, refusing)
	refusals{`network.nodeCidrs: fd00::/64 is IPv6, and openstack picks`: dualStack}.check(t, plantest.CloudRequest, assigning)
}
