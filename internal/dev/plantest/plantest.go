// Package plantest has valid requests for tests to start from.
package plantest

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers/metal"
)

// Balancer is a kind like Octavia.
var Balancer = plan.Kind{Name: "octavia", Balanced: true, TakesVIP: true, Lends: true}

// Platforms of the two sorts.
var (
	Metal = metal.Inspect(nil, &metal.Args{}).Describe()
	Cloud = plan.Platform{
		Name: "openstack", Kinds: []plan.Kind{Balancer, plan.VIP, plan.DNS}, Drivers: []string{"amphora", "ovn"}, CreatesMachines: true,
		DefaultNodeRange: netip.MustParsePrefix("10.0.0.0/24"), ReservedAddresses: 8,
	}
)

// MetalRequest is three control planes and a worker behind the VIP 10.5.0.10.
func MetalRequest() plan.Request {
	machine := func(address string) plan.MachineRequest { return plan.MachineRequest{Address: input.Of(address)} }
	return plan.Request{
		ResourceName: "prod", TalosVersion: "v1.12.6", KubernetesVersion: "1.34.3",
		NodeCIDRs:     input.ListOf("10.5.0.0/24"),
		Endpoint:      plan.EndpointRequest{VIP: input.Of("10.5.0.10")},
		ControlPlanes: []plan.PoolRequest{{Machines: []plan.MachineRequest{machine("10.5.0.11"), machine("10.5.0.12"), machine("10.5.0.13")}}},
		Workers:       []plan.PoolRequest{{Machines: []plan.MachineRequest{machine("10.5.0.21")}}},
	}
}

// CloudRequest is three control planes and two workers behind a public balancer.
func CloudRequest() plan.Request {
	return plan.Request{
		ResourceName: "prod", TalosVersion: "v1.12.6", KubernetesVersion: "1.34.3",
		Endpoint:      plan.EndpointRequest{KubernetesCIDRs: input.ListOf("198.51.100.0/24"), TalosCIDRs: input.ListOf("198.51.100.7")},
		ControlPlanes: []plan.PoolRequest{{Name: "cp", Count: 3, Size: input.Of("m1.medium")}},
		Workers:       []plan.PoolRequest{{Name: "general", Count: 2, Size: input.Of("m1.medium")}},
	}
}

// Build plans a request that must have no problems.
func Build(t testing.TB, req plan.Request, platform plan.Platform) *plan.Cluster {
	t.Helper()
	var problems problem.List
	cluster := plan.Build(&problems, req, platform)
	require.NoError(t, problems.Err())
	return cluster
}
