package openstack_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

func TestRefusals(t *testing.T) {
	type args = components.HATalosClusterArgs
	ownSubnet := pulumi.String("own-subnet")
	for want, change := range map[string]edit{
		"openstack.externalNetwork: is required for the router":   func(a *args) { a.OpenStack.ExternalNetwork = nil },
		"openstack.externalNetwork: is required for floating IPs": func(a *args) { a.OpenStack = &components.OpenStackArgs{SubnetID: ownSubnet} },
		"cannot find the external network pubic; `openstack network list --external` shows the choices: Your query": func(a *args) {
			a.OpenStack.ExternalNetwork = pulumi.String("pubic")
		},
		"workers[0].securityGroupIds: \"web\" is not an id": func(a *args) { a.Workers[0].SecurityGroupIDs = pulumi.ToStringArray([]string{"web"}) },
		"workers[0].networks: cannot find one network":      func(a *args) { a.Workers[0].Networks = pulumi.ToStringArray([]string{"san"}) },
		"workers[0].instanceProfile: openstack has no":      func(a *args) { a.Workers[0].InstanceProfile = pulumi.String("own") },
		"openstack.loadBalancerProvider: OVN has rules":     func(a *args) { a.OpenStack.LoadBalancerProvider = "ovn" },

		"openstack.subnetId: cannot find":       func(a *args) { a.OpenStack.SubnetID = pulumi.String("other") },
		"openstack.image: cannot find":          func(a *args) { a.OpenStack.Image = pulumi.String("other") },
		"workers[0].image: cannot find":         func(a *args) { a.Workers[0].Image = pulumi.String("other") },
		"openstack.mtu: 500 is too small":       func(a *args) { a.OpenStack.MTU = 500 },
		"openstack.mtu: applies only":           func(a *args) { a.OpenStack.MTU, a.OpenStack.SubnetID = 1400, ownSubnet },
		"openstack.dnsNameservers[0]: dns":      func(a *args) { a.OpenStack.DNSNameservers = pulumi.ToStringArray([]string{"dns"}) },
		"openstack.antiAffinity: \"hard\"":      func(a *args) { a.OpenStack.AntiAffinity = "hard" },
		"openstack.imageFormat: \"iso\"":        func(a *args) { a.OpenStack.ImageFormat = "iso" },
		"openstack.volumeType: no pool":         func(a *args) { a.OpenStack.VolumeType = pulumi.String("ssd") },
		"openstack.floatingIp: needs a public":  func(a *args) { a.OpenStack.FloatingIP, a.Endpoint.Public = pulumi.String("203.0.113.9"), new(false) },
		"openstack.loadBalancerFlavorId: needs": func(a *args) { a.OpenStack.LoadBalancerFlavorID, a.Endpoint.Kind = pulumi.String("ha"), "vip" },
		"tags: \"a/b=c\"":                       func(a *args) { a.Tags = map[string]string{"a/b": "c"} },
		"workers[0].tags: \"long=":              func(a *args) { a.Workers[0].Tags = map[string]string{"long": strings.Repeat("x", 56)} },
		"workers[0].region: the cluster lives":  func(a *args) { a.Workers[0].Region = "GRA9" },
		"controlPlanes[0].public: a port takes": func(a *args) { a.ControlPlanes[0].Public = true },
		"access.talosCidrs: 2001:db8::/32 is":   func(a *args) { a.Access.TalosCIDRs = pulumi.ToStringArray([]string{"2001:db8::/32"}) },
		"endpoint.vip: 10.0.0.1 is the router":  func(a *args) { a.Endpoint.VIP = pulumi.String("10.0.0.1") },
		"endpoint.vip: 10.0.0.254 is the":       func(a *args) { a.Endpoint.VIP, a.OpenStack.SubnetID = pulumi.String("10.0.0.254"), ownSubnet },
	} {
		t.Run(want, func(t *testing.T) {
			c := newCloud(t)
			require.ErrorContains(t, c.tryCluster(change), want)
			require.Empty(t, c.Keys("Guard", "Network", "SecGroup"))
		})
	}
}

func TestExistingSubnetNeedsARouterToTheExternalNetwork(t *testing.T) {
	for gateway, works := range map[string]bool{"public-id": true, "another-network": false, "": false} {
		c := newCloud(t)
		c.routerGateway = gateway
		err := c.tryCluster(func(a *components.HATalosClusterArgs) { a.OpenStack.SubnetID = pulumi.String("own-subnet") })
		if works {
			require.NoError(t, err)
			require.Empty(t, c.Keys("Network", "Subnet", "Router"))
			require.Equal(t, "own-network", c.Inputs("Port prod.cp-1-port")["networkId"])
		} else {
			require.ErrorContains(t, err, "the subnet own-subnet has no router to the external network public")
		}
	}
}

// Nova would put the user data, and so the cluster's keys, into its error.
func TestUserDataOverTheLimitNeverReachesNova(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 90_000 {
		noise.WriteString(rand.Text())
	}
	c := newCloud(t)
	err := c.tryCluster(func(a *components.HATalosClusterArgs) {
		a.ConfigPatches = pulumi.ToStringArray([]string{"machine: {env: {NOISE: " + noise.String() + "}}"})
	})
	require.ErrorContains(t, err, "the limit is 49149")
	require.NotContains(t, err.Error(), noise.String()[:20])
	require.Empty(t, c.Keys("Instance"))
}

func TestAnEndpointRefusesWhatOnlyServersTake(t *testing.T) {
	err := newCloud(t).run(func(ctx *pulumi.Context) error {
		_, err := components.NewApiEndpointPair(ctx, "api", &components.ApiEndpointPairArgs{OpenStack: &components.OpenStackArgs{
			Image: pulumi.String("talos"), VolumeType: pulumi.String("ssd"), ConfigDrive: true, CloudConfig: &components.CloudConfigArgs{},
			ImageFormat: "qcow2", AntiAffinity: "none",
		}})
		return err
	})
	for _, name := range []string{"image", "volumeType", "configDrive", "cloudConfig", "imageFormat", "antiAffinity"} {
		require.ErrorContains(t, err, "openstack."+name+": is for a cluster")
	}
}
