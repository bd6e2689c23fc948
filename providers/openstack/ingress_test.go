package openstack_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

func reserving(vip string) edit {
	return func(a *components.HATalosClusterArgs) { a.OpenStack.ControlPlaneIngressVIP = pulumi.String(vip) }
}

func (c *cloud) tryIngress(change edit, ingress components.ControlPlaneIngressArgs) error {
	args := clusterArgs()
	change(args)
	return c.run(func(ctx *pulumi.Context) error {
		built, err := components.NewHATalosCluster(ctx, "prod", args)
		if err != nil {
			return err
		}
		ingress.Cluster, ingress.AllowedCIDRs = built.Handle, pulumi.ToStringArray([]string{"192.0.2.0/24"})
		_, err = components.NewControlPlaneIngress(ctx, "admin", &ingress)
		return err
	})
}

func TestTheIngressVIPIsReservedBeforeAnyOtherAddress(t *testing.T) {
	c := newCloud(t)
	require.NoError(t, c.tryIngress(reserving("10.0.3.200"), components.ControlPlaneIngressArgs{
		Mode: components.IngressModeVIP, FloatingIP: pulumi.String("203.0.113.250"),
	}))
	const reserved = "Port prod.ingress-vip-5e8076c490"
	for _, key := range c.Keys("Port", "LoadBalancer") {
		assert.True(t, key == reserved || c.WaitsFor(key, reserved), key)
	}
	assert.Equal(t, []any{map[string]any{"ipAddress": "10.0.3.200"}}, c.Inputs("Port prod.cp-2-port")["allowedAddressPairs"])
	assert.NotContains(t, c.Inputs("Port prod.general-1-port"), "allowedAddressPairs")
	assert.NotContains(t, c.Keys("FloatingIp"), "FloatingIp admin.floating-ip")
	assert.Subset(t, c.Inputs("FloatingIpAssociate admin.floating-ip"), map[string]any{
		"floatingIp": "203.0.113.250", "portId": "prod.ingress-vip-5e8076c490-id",
	})
	assert.Equal(t, []string{"192.0.2.0/24"}, c.openRanges(443))
}

func TestControlPlaneIngressRefusals(t *testing.T) {
	vip := components.ControlPlaneIngressArgs{Mode: components.IngressModeVIP}
	for want, change := range map[string]edit{
		"set the cluster's openstack.controlPlaneIngressVip":        unchanged,
		"is the router's address; pick a free address":              reserving("10.0.0.1"),
		"openstack.controlPlaneIngressVip: 10.9.0.9 is outside":     reserving("10.9.0.9"),
		"openstack.controlPlaneIngressVip: 2001:db8::9 is not IPv4": reserving("2001:db8::9"),
		`openstack.controlPlaneIngressVip: "next" is not an IP`:     reserving("next"),
		"is the endpoint's VIP": func(a *components.HATalosClusterArgs) {
			reserving("10.0.0.9")(a)
			a.Endpoint.VIP = pulumi.String("10.0.0.9")
		},
	} {
		assert.ErrorContains(t, newCloud(t).tryIngress(change, vip), want)
	}

	vip.Address, vip.FloatingIP = pulumi.String("10.0.3.201"), pulumi.String("203.0.113.250")
	err := newCloud(t).tryIngress(func(a *components.HATalosClusterArgs) {
		reserving("10.0.3.200")(a)
		a.OpenStack.FloatingIP = vip.FloatingIP
	}, vip)
	assert.ErrorContains(t, err, "address: 10.0.3.201 is not the cluster's openstack.controlPlaneIngressVip")
	assert.ErrorContains(t, err, "floatingIp: 203.0.113.250 serves the cluster's endpoint")
}
