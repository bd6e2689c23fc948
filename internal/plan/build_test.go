package plan_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

func hostnames(c *plan.Cluster) []string {
	var names []string
	for _, node := range c.Nodes {
		names = append(names, node.Hostname)
	}
	return names
}

func TestCloudDefaults(t *testing.T) {
	c := plantest.Build(t, plantest.CloudRequest(), plantest.Cloud)

	assert.Equal(t, []string{"prod-cp-1", "prod-cp-2", "prod-cp-3", "prod-general-1", "prod-general-2"}, hostnames(c))
	assert.Len(t, c.ControlPlanes(), 3)
	assert.Equal(t, plantest.Balancer, c.Endpoint.Kind)
	assert.Equal(t, plan.Handover, c.Endpoint.BootstrapVia)
	assert.Equal(t, "amphora", c.Endpoint.Driver)
	assert.True(t, c.Endpoint.Public)
	assert.Equal(t, 6443, c.Endpoint.KubernetesPort)
	assert.Equal(t, "[10.0.0.0/24] [10.244.0.0/16] [10.96.0.0/12]", fmt.Sprint(c.Network.Nodes, c.Network.Pods, c.Network.Services))
	assert.Equal(t, 365*24*time.Hour, c.Lifecycle.CredentialsValidity)
}

func TestAPrivateBalancerIsNotHandedOver(t *testing.T) {
	req := plantest.CloudRequest()
	req.Endpoint = plan.EndpointRequest{Public: new(false)}
	assert.Equal(t, plan.LoadBalancer, plantest.Build(t, req, plantest.Cloud).Endpoint.BootstrapVia)
}

func TestInputAsPeopleTypeIt(t *testing.T) {
	req := plantest.CloudRequest()
	req.ResourceName = "My Prod_Cluster!"
	req.TalosVersion, req.KubernetesVersion = " 1.12.6 ", "V1.34.3"
	req.Schematic.Extensions = []string{" iscsi-tools", "Siderolabs/ISCSI-Tools", "siderolabs/amd-ucode"}
	req.ImageFactory = " factory.example.com/ "
	req.Workers[0].Name = " General "
	req.Workers[0].Taints = []string{" dedicated = gpu : noschedule", "dedicated=gpu:NoSchedule", "spot:PreferNoSchedule"}
	req.Lifecycle = plan.LifecycleRequest{NodeTimeout: "1h 30m", CredentialsValidity: "90D"}
	req.Endpoint = plan.EndpointRequest{
		Kind: " Octavia", BootstrapVia: "loadbalancer", Driver: "OVN",
		VIP:             input.Of("10.0.0.5/24"),
		DNSName:         input.Of(" API.Example.COM. "),
		ExtraSANs:       input.ListOf("*.Example.com", "2001:DB8:0::1", "", "*.example.com"),
		KubernetesCIDRs: input.ListOf("203.0.113.9/24 ", "198.51.100.7", "198.51.100.7/32"),
		TalosCIDRs:      input.ListOf("0.0.0.0/0"),
	}
	c := plantest.Build(t, req, plantest.Cloud)

	assert.Equal(t, "my-prod-cluster-general-1", c.Nodes[3].Hostname)
	assert.Equal(t, "1.12.6 1.34.3", fmt.Sprint(c.Talos, c.Kubernetes))
	assert.Equal(t, []string{"siderolabs/amd-ucode", "siderolabs/iscsi-tools"}, c.Schematic.Contents().Extensions)
	assert.Equal(t, "https://factory.example.com", c.ImageFactory)
	assert.Equal(t, []plan.Taint{{Key: "dedicated", Value: "gpu", Effect: "NoSchedule"}, {Key: "spot", Effect: "PreferNoSchedule"}}, c.Pools[1].Taints)
	assert.Equal(t, 90*time.Minute, c.Lifecycle.NodeTimeout)
	assert.Equal(t, 90*24*time.Hour, c.Lifecycle.CredentialsValidity)
	assert.Equal(t, plan.Endpoint{
		Kind: plantest.Balancer, BootstrapVia: plan.LoadBalancer, Driver: "ovn", Public: true, KubernetesPort: 6443,
		VIP:       input.Of(netip.MustParseAddr("10.0.0.5")),
		DNSName:   input.Of("api.example.com"),
		ExtraSANs: input.ListOf("*.example.com", "2001:db8::1"),
		Access: plan.Access{
			Kubernetes: input.ListOf(netip.MustParsePrefix("198.51.100.7/32"), netip.MustParsePrefix("203.0.113.0/24")),
			Talos:      input.ListOf(netip.MustParsePrefix("0.0.0.0/0")),
		},
	}, c.Endpoint)
}

func TestRetiringANodeRenamesNoOther(t *testing.T) {
	req := plantest.CloudRequest()
	req.ControlPlanes[0].Retired = []string{"cp-1", " PROD-cp-4"}
	c := plantest.Build(t, req, plantest.Cloud)
	assert.Equal(t, []string{"prod-cp-2", "prod-cp-3", "prod-cp-5"}, hostnames(c)[:3])
	assert.Equal(t, "b", c.Nodes[0].Zone([]string{"a", "b", "c"}), "a node keeps its zone")
}

func TestMetalNamesFollowTheAddressAndNotThePlace(t *testing.T) {
	req := plantest.MetalRequest()
	req.ControlPlanes[0].Machines[1].Hostname = "Rack2"
	assert.Equal(t, []string{"prod-cp-10-5-0-11", "rack2", "prod-cp-10-5-0-13", "prod-worker-10-5-0-21"},
		hostnames(plantest.Build(t, req, plantest.Metal)))
}

func TestIPv6NodesGetIPv6Defaults(t *testing.T) {
	req := plantest.MetalRequest()
	req.NodeCIDRs, req.Endpoint.VIP, req.Workers = input.ListOf("2001:db8::/64"), input.Of("2001:db8::10"), nil
	req.ControlPlanes[0].Machines = []plan.MachineRequest{{Address: input.Of("[2001:db8::11]")}}
	c := plantest.Build(t, req, plantest.Metal)
	assert.True(t, c.Network.Pods[0].V.Addr().Is6())
	assert.True(t, c.Network.Services[0].V.Addr().Is6())
}

func TestUnknownLeavesHideNoOtherProblem(t *testing.T) {
	unknown := input.Value[string]{Unknown: true}
	req := plantest.MetalRequest()
	req.Endpoint.VIP, req.NodeCIDRs = unknown, input.List[string]{unknown}
	req.ControlPlanes[0].Machines[0].Address, req.ControlPlanes[0].Machines[1].Address = unknown, unknown
	assert.True(t, plantest.Build(t, req, plantest.Metal).Unknown())

	req.PodCIDRs = input.ListOf("10.96.0.0/16")
	var problems problem.List
	plan.Build(&problems, req, plantest.Metal)
	require.Len(t, problems.Problems, 1)
	assert.Equal(t, "network.podCidrs: 10.96.0.0/16 overlaps the default 10.96.0.0/12 of network.serviceCidrs; choose ranges that are apart",
		problems.Problems[0].String())
}

func TestAProblemNeverShowsASecret(t *testing.T) {
	secret := func(text string) input.Value[string] { return input.Value[string]{V: text, Secret: true} }
	req := plantest.MetalRequest()
	req.Endpoint.VIP, req.Endpoint.DNSName = secret("10.77.0.1"), secret("hidden name")
	req.PodCIDRs = input.List[string]{secret("10.100.77.0/24")}
	req.ImageFactory = "https://me:hidden@factory.example.com"

	var problems problem.List
	plan.Build(&problems, req, plantest.Metal)
	require.Len(t, problems.Problems, 5)
	assert.NotRegexp(t, "77|hidden", problems.Err().Error())
}

func TestWarnings(t *testing.T) {
	req := plantest.CloudRequest()
	req.TalosVersion, req.KubernetesVersion = "v1.16.0", "1.38.0"
	req.ControlPlanes[0].Count, req.Workers[0].Count = 1, 0

	var problems problem.List
	c := plan.Build(&problems, req, plantest.Cloud)
	require.NoError(t, problems.Err())
	require.Len(t, problems.Warnings, 3)
	assert.Contains(t, problems.Warnings[0].String(), "talosVersion: Talos 1.16.0 is newer")
	assert.Contains(t, problems.Warnings[1].String(), "controlPlanes: one control plane")
	assert.Contains(t, problems.Warnings[2].String(), "workers[0].count: it is 0")
	assert.Equal(t, "v1.12", talosversion.ContractFor(c.Talos).String())
}
