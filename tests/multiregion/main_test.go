// Package multiregion_test runs one cluster across the two regions of the lab's OpenStack.
package multiregion_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// The addresses that follow from the example's range and its regions' numbers.
const vipOne, vipTwo = "172.16.0.5", "172.16.16.5"

// The example's nodes, and the control plane that the second region gets later.
const (
	firstControlPlane = "prod-cp-one-1"
	laterControlPlane = "prod-cp-two-1"
	webOne            = "prod-web-one-1"
	appsOne           = "prod-apps-one-1"
	appsTwo           = "prod-apps-two-1"
)

func TestMain(m *testing.M) {
	lab.Main(m, stack.Tools(openstack.RegionalServices, openstack.Plugin, tools.KubernetesPlugin)...)
}

func TestMultiRegion(t *testing.T) {
	l := lab.New(t)
	charts.Serve(t, l)
	d := &deployment{cloud: openstack.StartRegions(t, l), operator: l.Fabric.Operator, Stack: stack.FromExample(t, l, "openstack-multi-region")}
	d.Env = append(d.Env, d.cloud.Env()...)
	before := d.contents(t)

	assert.Contains(t, d.up(t).Warnings(), "RegionOne has 3 of 3 control planes")
	t.Run("recorded stacks keep what they have", d.testRecordings)
	t.Run("as written", func(t *testing.T) {
		t.Run("each region has the image and its machines", d.testPlacement)
		t.Run("machines have two ports", d.testPorts)
		t.Run("the subnets reach each other without a gateway", d.testRoutes)
		t.Run("private nodes leave through their region's NAT address", d.testEgress)
		t.Run("only public ports have a firewall", d.testFirewall)
		t.Run("nodes and services have both families", d.testDualStack)
		t.Run("both APIs answer over IPv6", d.testAPIsOverIPv6)
		t.Run("every worker calls the only VIP", func(t *testing.T) {
			d.assertVIPs(t, map[string]string{webOne: vipOne, appsOne: vipOne, appsTwo: vipOne})
		})
	})

	// With lists of IPv6 alone, Pulumi itself must do this change over IPv6.
	earlier := d.nodes
	d.SetInput(t, "controlPlanes.0.count", "2")
	d.SetInput(t, "controlPlanes.1", "{name: cp-two, region: RegionTwo, count: 1, size: m1.small}")
	d.SetInput(t, "access", "{kubernetesCidrs: [%[1]q], talosCidrs: [%[1]q]}", openstack.OperatorAddress6)
	assert.Contains(t, d.up(t, "--skip-preview").Warnings(), "RegionOne has 2 of 3 control planes")
	t.Run("with control planes in both", func(t *testing.T) {
		t.Run("the others keep their addresses and never restart", func(t *testing.T) { d.assertUndisturbed(t, earlier) })
		t.Run("the clients use IPv6, and IPv4 is shut", d.testOnlyIPv6)
		t.Run("each worker calls its own region's VIP", func(t *testing.T) {
			d.assertVIPs(t, map[string]string{webOne: vipOne, appsOne: vipOne, appsTwo: vipTwo})
		})
		t.Run("a second up changes nothing", func(t *testing.T) { d.Up(t, "--skip-preview", "--refresh", "--expect-no-changes") })
		t.Run("a worker outlives its region's VIP", d.testFailover)
		t.Run("control: without discovery it does not", d.testFailoverNeedsDiscovery)
	})

	d.Destroy(t)
	assert.ElementsMatch(t, before, d.contents(t), "the project is not as it was")
}
