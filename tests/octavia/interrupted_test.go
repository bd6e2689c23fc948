package octavia_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const interruptedPair = `
name: interrupted
runtime: yaml
resources:
  cluster:
    type: hatalos:ApiEndpointPair
    properties:
      openstack: {subnetId: %s}
      endpoint: {public: false, octaviaProvider: %s}
      members: [{name: one, address: 10.50.0.11}]
`

// testInterrupted stops `pulumi up` at the worst moments of a load balancer's life. It needs no machine for that.
func testInterrupted(t *testing.T, c *cloud) {
	c.needsFabric(t, "an Octavia that loses its answers")
	tc := c.troubled(t)
	subnet := tc.newNetwork(t, netip.MustParsePrefix("10.50.0.0/24")).subnetID
	pair := func(t *testing.T, provider string) *deployment {
		d := tc.adopt(t, stack.FromYAML(t, lab.New(t), fmt.Sprintf(interruptedPair, subnet, provider)))
		d.Pulumi(t, "config", "set", "openstack:endpointOverrides", tc.endpoints)
		return d
	}

	t.Run("one call builds all, and the stack imports it as it is", func(t *testing.T) {
		d := pair(t, "amphora")
		tc.posts.Store(0)
		created := d.Up(t, stack.Verbose()...)
		assert.EqualValues(t, 1, tc.posts.Load())
		assert.NotContains(t, strings.Join(cloudChanges(created), ","), "update")
		assert.Contains(t, created.Warnings(), "is a single amphora")
		d.requireWholeBalancer(t, 1)
		d.RequireNoLeaks(t, tc.seenTokens()...)

		d.SetInput(t, "members.0.address", "10.50.0.12")
		d.Up(t)
		d.requireWholeBalancer(t, 1)
		assert.Equal(t, "10.50.0.12:6443", d.members(t, "kubernetes")[0].String())

		d.SetInput(t, "endpoint.kubernetesPort", "443")
		d.Up(t)
		d.requireWholeBalancer(t, 1)

		first := d.id(t, balancerType, "balancer")
		d.Up(t, "--replace", "**::cluster.balancer")
		assert.NotEqual(t, first, d.id(t, balancerType, "balancer"))
		d.requireWholeBalancer(t, 1)
	})

	for _, provider := range []string{"amphora", "ovn"} {
		t.Run("a plain rerun follows a kill, with "+provider, func(t *testing.T) {
			d := pair(t, provider)
			tc.killAt(t, d, "/loadbalancers")
			d.Up(t)
			d.requireWholeBalancer(t, 1)

			d.SetInput(t, "members.1", "{name: two, address: 10.50.0.12}")
			tc.killAt(t, d, "/members")
			d.Up(t)
			d.requireWholeBalancer(t, 2)

			undo := d.Undoable(t)
			d.SetInput(t, "members.2", "{name: mistake, address: 10.50.0.13}")
			tc.killAt(t, d, "/members")
			undo()
			d.Up(t)
			d.requireWholeBalancer(t, 2)
		})
	}

	t.Run("an older Octavia gets the parts one by one", func(t *testing.T) {
		d := pair(t, "amphora")
		tc.old.Store(true)
		defer tc.old.Store(false)
		tc.posts.Store(0)
		d.Up(t)
		assert.EqualValues(t, 1+2*4, tc.posts.Load())
		d.requireWholeBalancer(t, 1)
	})

	t.Run("a destroy deletes a load balancer that the stack never got to import", func(t *testing.T) {
		d := pair(t, "amphora")
		tc.killAt(t, d, "/loadbalancers")
		require.Empty(t, d.ids(t, balancerType))
		tc.expireTokens()
		d.Destroy(t)
		assert.Empty(t, all(t, tc.LoadBalancers))
	})

	t.Run("a secret allow-list stays out of the state", func(t *testing.T) {
		const office = "192.0.2.128/27"
		d := pair(t, "amphora")
		d.SetSecret(t, "office", office)
		d.SetInput(t, "access", "{kubernetesCidrs: ['${office}']}")
		d.Up(t, "--diff")
		d.requireWholeBalancer(t, 1)
		d.RequireNoLeaks(t, office)
	})

	t.Run("a cloud that limits the rate of calls", func(t *testing.T) {
		d := pair(t, "amphora")
		d.Pulumi(t, "config", "set", "openstack:maxRetries", "10")
		tc.throttled.Store(true)
		defer tc.throttled.Store(false)
		d.Up(t)
		tc.throttled.Store(false)
		d.requireWholeBalancer(t, 1)
	})
}

// requireWholeBalancer checks that the project's one load balancer and the stack have the same parts, and that nothing is left to do.
func (d *deployment) requireWholeBalancer(t *testing.T, membersOfEach int) {
	t.Helper()
	balancers := all(t, d.cloud.LoadBalancers)
	require.Len(t, balancers, 1)
	require.Equal(t, balancers[0].ID, d.id(t, balancerType, "balancer"))
	var members []string
	for _, listener := range one(t, d.cloud.Listeners, balancers[0].ID) {
		require.Len(t, one(t, d.cloud.Monitors, listener.PoolID), 1)
		for _, member := range one(t, d.cloud.Members, listener.PoolID) {
			members = append(members, member.ID)
		}
	}
	require.Len(t, members, 2*membersOfEach)
	require.ElementsMatch(t, members, slices.Collect(maps.Values(d.ids(t, memberType))))
	d.Up(t, "--refresh", "--skip-preview", "--expect-no-changes")
}
