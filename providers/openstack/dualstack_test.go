package openstack_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/components"
)

var dualStack = nodeRanges("10.0.0.0/24", "fd60::/64")

func TestDualStackInOneRegion(t *testing.T) {
	c := addressed(t, dualStack, func(a *components.HATalosClusterArgs) {
		a.Endpoint.Kind, a.Access = "vip", access([]string{"198.51.100.0/24", "2001:db8:100::/48"}, []string{"198.51.100.7"})
	})
	assert.Equal(t, "slaac", c.Inputs("Subnet prod.subnet-ipv6")["ipv6AddressMode"])
	assert.Len(t, c.Inputs("Port prod.general-1-port")["fixedIps"], 2)
	assert.True(t, c.WaitsFor("Instance prod.general-1", "RouterInterface prod.router-ipv6"))
	assert.Contains(t, c.openRanges(6443), "2001:db8:100::/48")

	betweenNodes := map[any]int{}
	for _, key := range c.Keys("SecGroupRule") {
		if rule := c.Inputs(key); rule["remoteGroupId"] != nil {
			betweenNodes[rule["ethertype"]]++
		} else if rule["remoteIpPrefix"] == "2001:db8:100::/48" {
			assert.Equal(t, "IPv6", rule["ethertype"])
		}
	}
	assert.Positive(t, betweenNodes["IPv6"])
	assert.Equal(t, betweenNodes["IPv4"], betweenNodes["IPv6"])
}

func TestDualStackOnExistingSubnets(t *testing.T) {
	c := addressed(t, func(a *components.HATalosClusterArgs) {
		a.OpenStack.SubnetID, a.OpenStack.IPv6SubnetID = pulumi.String("own-subnet"), pulumi.String("own-ipv6")
	})
	assert.Empty(t, c.Keys("Subnet"))
	assert.Equal(t, []any{map[string]any{"subnetId": "own-subnet"}, map[string]any{"subnetId": "own-ipv6"}}, c.Inputs("Port prod.cp-1-port")["fixedIps"])
}

func TestDualStackRefusals(t *testing.T) {
	type args = components.HATalosClusterArgs
	onlyIPv6 := access([]string{"2001:db8::/32"}, []string{"198.51.100.7"})
	for want, change := range map[string]edit{
		"fd60::/56 is not a /64":                 nodeRanges("10.0.0.0/24", "fd60::/56"),
		"the load balancer has IPv4 only":        func(a *args) { a.Access = onlyIPv6 },
		"access.kubernetesCidrs: has only IPv6":  func(a *args) { a.Access, a.Endpoint.Kind = onlyIPv6, "vip" },
		"openstack.ipv6SubnetId: needs subnetId": func(a *args) { a.OpenStack.IPv6SubnetID = pulumi.String("own-ipv6") },
		"10.0.0.0/24; give an IPv6 subnet": func(a *args) {
			a.OpenStack.SubnetID, a.OpenStack.IPv6SubnetID = pulumi.String("own-subnet"), pulumi.String("own-subnet")
		},
	} {
		_, err := tryAddressed(t, dualStack, change)
		assert.ErrorContains(t, err, want)
	}
}
