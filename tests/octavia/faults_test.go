package octavia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const (
	imageType    = "openstack:images/image:Image"
	balancerType = "openstack:loadbalancer/loadBalancer:LoadBalancer"
)

// smallAfterFaults returns [cloud.small], edited, and with one failed `pulumi up` after another behind it. Every cause
// has been removed, and only the kill was cleaned up after, so the next run must succeed.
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

	t.Run("Glance answers an upload with 503 and no host has room for the amphora", func(t *testing.T) {
		tc.uploadsFail.Store(true)
		defer tc.uploadsFail.Store(false)
		d.SetInput(t, "openstack.loadBalancerFlavorId", "%q", tc.addHugeFlavors(t))
		defer d.SetInput(t, "openstack.loadBalancerFlavorId", "null")
		message := failure(t, "--continue-on-error")
		assert.Regexp(t, "(?s)uploading.*but got 503", message)
		assert.Len(t, d.ids(t, imageType), 1, "the image without data is in the state")
		assert.Regexp(t, "(?i)loadbalancer.*unexpected state 'ERROR'", message)
		assert.Equal(t, "ERROR", one(t, tc.LoadBalancer, d.id(t, balancerType, "balancer")).Status)
	})

	t.Run("the cloud lacks the other provider", func(t *testing.T) {
		d.SetInput(t, "endpoint.octaviaProvider", "ovn")
		defer d.SetInput(t, "endpoint.octaviaProvider", "null")
		assert.Regexp(t, "(?i)provider 'ovn' is not enabled", failure(t, "--continue-on-error", "--replace", "**::cluster.endpoint.balancer"))
	})

	t.Run("a flavor does not exist", func(t *testing.T) {
		assert.Contains(t, failure(t), "Unable to find flavor with name m1.mid")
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

	t.Run("a kill orphans a member", func(t *testing.T) {
		tc.loseMemberReply.Store(true)
		d.KillUpWhen(t, func(stack.Events) bool { return tc.lostMember.Load() })

		pool := d.id(t, poolType, "kubernetes")
		orphans := one(t, tc.Members, pool)
		require.Len(t, orphans, 1)
		require.Empty(t, d.ids(t, memberType))
		lab.Eventually(t, patience, "Octavia to accept the deletion", func() error {
			_, err := tc.Octavia.Delete(t.Context(), "lbaas/pools/"+pool+"/members/"+orphans[0].ID)
			return err
		})
		d.Refresh(t, "--clear-pending-creates")
	})
	return d
}
