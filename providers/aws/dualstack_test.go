package aws_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
)

func dualStack(a *args) { a.AWS.DualStack = true }

func TestDualStackVPC(t *testing.T) {
	a := newAccount(t).cluster(dualStack)
	for subnet, want := range map[string]string{
		"zone1-private": "2001:db8:a:b00::/64", "zone3-private": "2001:db8:a:b02::/64",
		"zone1-public": "2001:db8:a:b10::/64", "zone3-public": "2001:db8:a:b12::/64",
	} {
		assert.Equal(t, want, a.Inputs("Subnet prod." + subnet)["ipv6CidrBlock"])
	}
	assert.Contains(t, a.Inputs("Route prod.zone2-private-default-ipv6"), "egressOnlyGatewayId")
	assert.Contains(t, a.Inputs("Route prod.zone2-public-default-ipv6"), "gatewayId")
	assert.True(t, a.WaitsFor("LoadBalancer prod.endpoint.ext", "Route prod.zone2-public-default-ipv6"))
	for _, wayOut := range []string{"Route prod.zone1-private-default-ipv6", "SecurityGroupEgressRule prod.node-to-anywhere-ipv6"} {
		assert.True(t, a.WaitsFor("Instance prod.cp-1", wayOut), wayOut)
	}
}

func TestDualStackInOwnVPC(t *testing.T) {
	a := newAccount(t).cluster(dualStack, func(a *args) {
		a.AWS.VpcID, a.AWS.PrivateSubnetIDs, a.Endpoint.Public = pulumi.String("vpc-own"), list("subnet-a"), pulumi.BoolRef(false)
		a.Access.KubernetesCIDRs, a.Access.TalosCIDRs = list("fd00:a::/56"), nil
	})
	assert.Empty(t, a.Keys("Route", "EgressOnlyInternetGateway"))
	assert.Equal(t, "dualstack", a.Inputs("LoadBalancer prod.endpoint.int")["ipAddressType"])
	for _, port := range []int{6443, 50000} {
		assert.ElementsMatch(t, []string{"Ipv4 10.0.0.0/16", "Ipv6 fd00:a::/56"}, a.admitted("endpoint.api-int", port), "AWS refuses a rule twice")
	}
}
