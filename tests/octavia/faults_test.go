package octavia_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	imageType    = "openstack:images/image:Image"
	balancerType = "openstack:loadbalancer/loadBalancer:LoadBalancer"
)

// smallAfterFaults returns [cloud.small], edited, and with one failed `pulumi up` after another behind it. Every cause
// has been removed, and nothing was cleaned up, so the next run must succeed.
func (c *cloud) smallAfterFaults(t *testing.T, edit func(*deployment)) *deployment {
	if realCloud {
		d := c.small(t)
		edit(d)
		return d
	}
	tc := c.troubled(t)
	d := tc.small(t)
	edit(d)
	d.Pulumi(t, "config", "set", "openstack:endpointOverrides", tc.endpoints)
	failure := func(t *testing.T, flags ...string) string {
		return d.Fails(t, append([]string{"up", "--skip-preview"}, flags...)...).Errors()
	}

	t.Run("wrong names are found at preview", func(t *testing.T) {
		d.SetInput(t, "openstack.externalNetwork", "internet")
		defer d.SetInput(t, "openstack.externalNetwork", "public")
		d.SetInput(t, "controlPlanes.0.size", "m1.mid")
		refused := d.Fails(t, "up")
		assert.Regexp(t, "openstack.externalNetwork: .*internet.*openstack network list", refused.Errors())
		assert.Regexp(t, `controlPlanes\[0\].size: .*openstack flavor list`, refused.Warnings())
		assert.Empty(t, d.Resources(t))
	})

	t.Run("a flavor that Talos cannot boot on is refused at preview", func(t *testing.T) {
		defer d.SetInput(t, "controlPlanes.0.size", "%q", c.flavor)
		for flavor, want := range map[string]string{
			"m1.mid":      "controlPlanes[0].size: cannot find the flavor m1.mid",
			"amphora":     "controlPlanes[0].size: amphora has 512 MiB of memory",
			"m1.diskless": "controlPlanes[0].diskGb: the flavor m1.diskless has 0 GB of disk",
		} {
			d.SetInput(t, "controlPlanes.0.size", "%s", flavor)
			assert.Contains(t, d.Fails(t, "up").Errors(), want)
		}
		assert.Empty(t, d.Resources(t))
	})

	t.Run("a provider that the cloud lacks is refused at preview", func(t *testing.T) {
		defer d.Undoable(t)()
		d.SetInput(t, "openstack.loadBalancerProvider", "f5")
		assert.Contains(t, d.Fails(t, "up").Errors(), "has no provider f5, only amphora, octavia, ovn")
	})

	t.Run("a credential that cannot make one for the add-ons is refused at preview", func(t *testing.T) {
		defer d.Undoable(t)()
		defer func(env []string) { d.Env = env }(d.Env)
		d.Env = append(slices.Clone(d.Env), tc.project.RestrictedEnv(t)...)
		d.SetInput(t, "addons", "{cloudController: true}")
		assert.Contains(t, d.Fails(t, "up").Errors(), "openstack.cloudConfig: the provider signs in with a restricted application credential")
	})

	t.Run("Glance answers an upload with 503 and no host has room for the amphora", func(t *testing.T) {
		tc.uploadsFail.Store(true)
		defer tc.uploadsFail.Store(false)
		d.SetInput(t, "openstack.loadBalancerFlavorId", "%q", tc.addHugeFlavors(t))
		defer d.SetInput(t, "openstack.loadBalancerFlavorId", "null")
		message := failure(t, "--continue-on-error")
		assert.Regexp(t, "(?s)uploading.*but got 503", message)
		assert.Len(t, d.ids(t, imageType), 1, "the image without data is in the state")
		assert.Contains(t, message, "ended in the state ERROR, and was deleted")
		assert.Empty(t, all(t, tc.LoadBalancers))
	})

	t.Run("the quota is used up", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.0.size", hugeFlavor)
		tc.setServerQuota(t, 0)
		defer tc.setServerQuota(t, 1) // The server that fails next must go before its successor comes.
		assert.Contains(t, failure(t), "Quota exceeded for instances")
	})

	t.Run("no host has room for the server", func(t *testing.T) {
		defer d.SetInput(t, "controlPlanes.0.size", "%q", c.flavor)
		message, server := failure(t), d.id(t, serverType, "cp-1")
		assert.Contains(t, message, "instance ("+server+") to become ready: unexpected state 'ERROR'")
		assert.Equal(t, "ERROR", one(t, tc.Server, server).Status)
	})

	return d
}
