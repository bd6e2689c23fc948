package openstack_test

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

var cloudKinds = []string{"Subnet", "Router", "RouterInterface", "Port", "SecGroup", "SecGroupRule", "ServerGroup", "Image", "Instance"}

func TestAddingARegionChangesNothingElse(t *testing.T) {
	before := addressed(t, twoRegions)
	after := addressed(t, twoRegions, func(a *components.HATalosClusterArgs) {
		// First in the list, and with the lowest number.
		a.OpenStack.Regions = slices.Insert(a.OpenStack.Regions, 0, components.RegionArgs{Name: "BHS5", Number: 1})
		a.Workers = slices.Insert(a.Workers, 0, components.PoolArgs{Name: "far", Region: "BHS5", Count: 1, Size: pulumi.String("m1.medium")})
	})
	kept := before.Keys(cloudKinds...)
	for _, key := range kept {
		was, is := before.Inputs(key), after.Inputs(key)
		was["imageSourceUrl"], was["imageCachePath"], is["imageSourceUrl"], is["imageCachePath"] = nil, nil, nil, nil // Each run has its own.
		assert.Equal(t, was, is, key)                                                                                 // A server's hold its config.
	}
	for _, key := range after.Keys(cloudKinds...) {
		if !slices.Contains(kept, key) {
			assert.Equal(t, "BHS5", after.Inputs(key)["region"], key)
		}
	}
	assert.Equal(t, "172.16.8.0/21", after.Inputs("Subnet prod.bhs5-private-ipv4")["cidr"])
	assert.Len(t, after.Keys("Image"), 3)
}

func TestWithoutIPv6APrivateNodeHasOnePort(t *testing.T) {
	c := addressed(t, twoRegions, nodeRanges())
	assert.Len(t, c.Inputs("Instance prod.general-1")["networks"], 1)
	assert.Len(t, c.Inputs("Instance prod.cp-1")["networks"], 2)
	assert.Len(t, c.Keys("Subnet"), 4)
	assert.True(t, c.WaitsFor("Instance prod.general-1", "RouterInterface prod.gra9-router-ipv4"))
}

func TestAPrivateEndpointIsReachedAtTheVIPs(t *testing.T) {
	c := addressed(t, twoRegions, nodeRanges(), func(a *components.HATalosClusterArgs) {
		a.Endpoint.Public, a.Access, a.ControlPlanes[0].Count = new(false), nil, 2
		a.ControlPlanes = append(a.ControlPlanes, components.PoolArgs{Name: "far", Region: "GRA9", Count: 1, Size: pulumi.String("m1.medium")})
	})
	assert.Equal(t, []any{"https://172.16.16.5:6443", "https://172.16.32.5:6443"}, c.Inputs("EndpointCheck prod.endpoint-check")["kubernetesUrls"])
	assert.Len(t, c.Keys("Port"), 4, "no node has a public port")
	assert.Empty(t, c.Keys("SecGroupRule"))
}

func TestARegionsOwnSettingsComeFirst(t *testing.T) {
	c := addressed(t, twoRegions, nodeRanges(), func(a *components.HATalosClusterArgs) {
		a.OpenStack.Regions[1].Image, a.OpenStack.Regions[1].ExternalNetwork = pulumi.String("talos"), pulumi.String("Ext-IPv4")
	})
	assert.Equal(t, []string{"Image prod.image.v1-12-6-GRA7"}, c.Keys("Image"))
	assert.Equal(t, "talos-id", c.Inputs("Instance prod.general-1")["imageId"])
	assert.Equal(t, "GRA7-Ext-Net", c.Inputs("Router prod.gra7-router")["externalNetworkId"])
	assert.Equal(t, "GRA9-Ext-IPv4", c.Inputs("Router prod.gra9-router")["externalNetworkId"])
}

func TestWhatWouldRenumberMachinesIsFrozen(t *testing.T) {
	type args = components.HATalosClusterArgs
	frozen := func(c *addressingCloud) map[string]any {
		return c.Inputs("Guard prod.guard")["frozen"].(map[string]any)
	}
	before := frozen(addressed(t, twoRegions))
	for path, change := range map[string]edit{
		"openstack.regions[name=GRA9].number": func(a *args) { a.OpenStack.Regions[1].Number = 4 },
		"openstack.regions[number=3].name":    func(a *args) { a.OpenStack.Regions[1].Name, a.Workers[0].Region = "BHS5", "BHS5" },
		"workers[name=general].region":        func(a *args) { a.Workers[0].Region = "GRA7" },
		"workers[name=general].public":        func(a *args) { a.Workers[0].Public = true },
		"openstack.regions":                   func(a *args) { *a = *clusterArgs() },
	} {
		after := frozen(addressed(t, twoRegions, change))
		require.Contains(t, before, path)
		require.Contains(t, after, path)
		assert.NotEqual(t, before[path], after[path], path)
	}
}

func TestRegionRefusals(t *testing.T) {
	type args = components.HATalosClusterArgs
	for want, change := range map[string]edit{
		"openstack.regions[1].name: it is required":          func(a *args) { a.OpenStack.Regions[1].Name = " " },
		"openstack.regions[1].name: gra7 is also at":         func(a *args) { a.OpenStack.Regions[1].Name = "gra7" },
		"openstack.regions[1].name: \"GRA 9\" cannot":        func(a *args) { a.OpenStack.Regions[1].Name = "GRA 9" },
		"openstack.regions[1].number: it must be from 1":     func(a *args) { a.OpenStack.Regions[1].Number = 17 },
		"openstack.regions[0].number: it must be from 1":     func(a *args) { a.OpenStack.Regions[0].Number = 0 },
		"openstack.regions[1].number: 2 is also":             func(a *args) { a.OpenStack.Regions[1].Number = 2 },
		"openstack.regions: it has 17 entries":               func(a *args) { a.OpenStack.Regions = make([]components.RegionArgs, 17) },
		"openstack.sharedNetwork: is required":               func(a *args) { a.OpenStack.SharedNetwork = nil },
		"openstack.sharedNetwork: needs openstack.regions":   func(a *args) { a.OpenStack.Regions = nil },
		"regions[1].sharedNetwork: cannot find one network":  func(a *args) { a.OpenStack.Regions[1].SharedNetwork = pulumi.String("vrak") },
		"openstack.externalNetwork: is required":             func(a *args) { a.OpenStack.ExternalNetwork = nil },
		"Ext-IPv4 in GRA7 shows this project no IPv6 subnet": func(a *args) { a.OpenStack.ExternalNetwork = pulumi.String("Ext-IPv4") },
		"openstack.region: does not apply":                   func(a *args) { a.OpenStack.Region = "GRA7" },
		"openstack.subnetId: does not apply":                 func(a *args) { a.OpenStack.SubnetID = pulumi.String("own-subnet") },
		"workers[0].region: it is required":                  func(a *args) { a.Workers[0].Region = "" },
		"workers[0].region: \"GRA11\" is not among":          func(a *args) { a.Workers[0].Region = "GRA11" },
		"workers[0].labels: topology.kubernetes.io/region":   func(a *args) { a.Workers[0].Labels = map[string]string{"topology.kubernetes.io/region": "x"} },
		"endpoint.kind: a cluster that lists its regions":    func(a *args) { a.Endpoint.Kind = "octavia" },
		"endpoint.vip: each region's VIP follows":            func(a *args) { a.Endpoint.VIP = pulumi.String("172.16.0.9") },
		"access: only public ports have a firewall":          func(a *args) { a.Endpoint.Public = new(false) },
		"172.16.0.0/23 is too small to cut":                  nodeRanges("172.16.0.0/23"),
		"fd60::/64 is too small to cut":                      nodeRanges("172.16.0.0/16", "fd60::/64"),
		"need IPv4 too":                                      nodeRanges("fd60::/56"),
		"room for 21 public and 21 private nodes": func(a *args) {
			nodeRanges("172.16.0.0/22")(a)
			a.Workers[0].Count = 22
		},
		"access.talosCidrs: 2001:db8::/32 is IPv6": func(a *args) {
			a.Network, a.Access.TalosCIDRs = nil, pulumi.ToStringArray([]string{"2001:db8::/32"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			c, err := tryAddressed(t, twoRegions, change)
			require.ErrorContains(t, err, want)
			require.Empty(t, c.Keys(cloudKinds...))
		})
	}
}
