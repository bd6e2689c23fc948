package openstack_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

// obstacles returns what Guard is told of them.
func (c *cloud) obstacles() string { return fmt.Sprint(c.Inputs("Guard prod.guard")["obstacles"]) }

// offering returns a cloud whose Octavia has some providers.
func offering(t *testing.T, names ...string) *cloud {
	var listed []map[string]string
	for _, name := range names {
		listed = append(listed, map[string]string{"name": name})
	}
	octavia := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, []string{"/v2.0/lbaas/providers", "/v3/auth/tokens"}, r.URL.Path)
		assert.Equal(t, "token", r.Header.Get("X-Auth-Token"))
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"providers": listed}))
	}))
	t.Cleanup(octavia.Close)
	c := newCloud(t)
	c.session = map[string]any{"tokenId": "token", "serviceCatalogs": []map[string]any{
		{"type": "identity", "endpoints": []map[string]any{{"interface": "public", "url": octavia.URL}}},
		{"type": "load-balancer", "endpoints": []map[string]any{{"interface": "public", "region": "GRA9", "url": octavia.URL + "/v2"}}},
	}}
	return c
}

func (c *cloud) cloudConf(secret string) string {
	return c.Get("Secret prod." + secret).Inputs["stringData"].SecretValue().Element.ObjectValue()["cloud.conf"].String()
}

func TestTheProviderIsOneThatTheCloudOffers(t *testing.T) {
	const balancer = "LoadBalancer prod.endpoint.balancer"
	c := offering(t, "ovn", "amphorav2")
	require.NoError(t, c.tryCluster(withCloudConfig(nil)))
	assert.Equal(t, "amphorav2", c.Inputs(balancer)["loadbalancerProvider"])
	assert.Contains(t, c.cloudConf("openstack-ccm"), `lb-provider = "amphorav2"`)

	c = offering(t, "f5")
	require.NoError(t, c.tryCluster(func(a *components.HATalosClusterArgs) { a.OpenStack.LoadBalancerProvider = " f5 " }))
	assert.Equal(t, "f5", c.Inputs(balancer)["loadbalancerProvider"])

	c = offering(t, "amphora", "octavia")
	require.NoError(t, c.tryCluster(func(a *components.HATalosClusterArgs) { a.OpenStack.LoadBalancerFlavorID = pulumi.String("ha") }))
	assert.NotContains(t, c.Inputs(balancer), "loadbalancerProvider", "the flavor names its own")

	assert.ErrorContains(t, offering(t, "ovn").tryCluster(unchanged), "has no provider amphora, only ovn; set endpoint.octaviaProvider to ovn")
	assert.ErrorContains(t, offering(t, "amphora").tryCluster(withEndpoint(components.EndpointArgs{OctaviaProvider: "ovn"})), "only amphora; remove it")
}

func TestACloudWithoutOctaviaStopsOnlyALoadBalancer(t *testing.T) {
	for kind, stopped := range map[components.EndpointKind]bool{"octavia": true, "vip": false} {
		c := newCloud(t)
		c.session = map[string]any{"region": "SBG5"}
		require.NoError(t, c.tryCluster(withEndpoint(components.EndpointArgs{Kind: kind})))
		assert.Equal(t, stopped, strings.Contains(c.obstacles(), "has no Octavia in this region; set it to vip"), kind)
	}
}

func TestTheAddonsRolesAreChecked(t *testing.T) {
	c := newCloud(t)
	c.session = map[string]any{"roles": []map[string]any{{"roleName": "admin"}, {"roleName": "member"}, {"roleName": "creator"}}}
	require.NoError(t, c.tryCluster(withCloudConfig(nil)))
	assert.Contains(t, c.obstacles(), "lacks load-balancer_member")
	assert.Equal(t, []any{"creator", "member"}, c.Inputs("ApplicationCredential prod.cloud-credential")["roles"])
	assert.NotContains(t, cluster(t, withCloudConfig(nil)).obstacles(), "lacks")
}

func TestVolumesFollowTheirPodsOnlyWhereCinderHasNovasZones(t *testing.T) {
	c := cluster(t, withCloudConfig(nil))
	assert.Contains(t, c.cloudConf("cinder-csi"), `ignore-volume-az = "false"`)
	assert.NotContains(t, c.Inputs("StorageClass prod.cinder"), "parameters")

	c = newCloud(t)
	c.volumeZones = []string{"az1", "nova"}
	require.NoError(t, c.tryCluster(withCloudConfig(nil)))
	assert.Contains(t, c.cloudConf("cinder-csi"), `ignore-volume-az = "true"`)
	assert.Equal(t, map[string]any{"availability": "nova"}, c.Inputs("StorageClass prod.cinder")["parameters"])
}

func TestADataDiskGoesToItsServersZoneIfCinderHasIt(t *testing.T) {
	c := newCloud(t)
	c.volumeZones = []string{"az2"}
	require.NoError(t, c.tryCluster(func(a *components.HATalosClusterArgs) {
		a.Workers[0].Count, a.Workers[0].Zones, a.Workers[0].DataDisks = 2, []string{"az1", "az2"}, []components.DataDiskArgs{{SizeGB: 10}}
	}))
	assert.NotContains(t, c.Inputs("Volume prod.general-1-disk-data"), "availabilityZone")
	assert.Equal(t, "az2", c.Inputs("Volume prod.general-2-disk-data")["availabilityZone"])
	assert.Contains(t, c.Inputs("Guard prod.guard")["frozen"], "workers[name=general].zones")
}

func TestTheControllerOpensTheServicesOfOVN(t *testing.T) {
	c := cluster(t, func(a *components.HATalosClusterArgs) {
		withCloudConfig(nil)(a)
		a.Endpoint.OctaviaProvider = "ovn"
	})
	assert.Contains(t, c.cloudConf("openstack-ccm"), `manage-security-groups = "true"`)
	assert.Contains(t, fmt.Sprint(c.Inputs("Release prod.openstack-ccm")["values"]), "prod.controlplane-id prod.worker-id")
}

func TestAnIngressIsNotHandedToTheCloudController(t *testing.T) {
	args := clusterArgs()
	args.Addons, args.OpenStack.ControlPlaneIngressVIP = &components.AddonsArgs{CloudController: true}, pulumi.String("10.0.0.200")
	err := newCloud(t).run(func(ctx *pulumi.Context) error {
		built, err := components.NewHATalosCluster(ctx, "prod", args)
		if err == nil {
			_, err = components.NewControlPlaneIngress(ctx, "admin", &components.ControlPlaneIngressArgs{
				Cluster: built.Handle, Mode: "vip", MetalLBNamespace: "metallb", AllowedCIDRs: pulumi.ToStringArray([]string{"10.0.0.0/8"}),
			})
		}
		return err
	})
	assert.ErrorContains(t, err, "metallbNamespace: the cluster's cloud controller would also put a public load balancer")
}
