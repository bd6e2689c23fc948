package octavia_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// TestOperations resizes pools in a project whose quota has no room for one server more.
func TestOperations(t *testing.T) {
	c := connect(t)
	c.needsFabric(t, "a project of its own")
	tc := c.troubled(t)
	tc.addHugeFlavors(t)
	tc.setServerQuota(t, 5)
	d := tc.example(t, "openstack-octavia")
	d.SetInput(t, "clusterName", "null")
	d.Up(t, "--skip-preview")
	clients := d.Cluster(t)
	ledger := traffic.StartLedger(t, clients)
	controlPlanes, workers := []string{"cp-1", "cp-2", "cp-3"}, []string{"general-1", "general-2"}
	requireFlavors := func(t *testing.T, ofControlPlanes, ofWorkers string) {
		t.Helper()
		d.requireNodes(t, clients, controlPlanes, workers...)
		for node, id := range d.ids(t, serverType) {
			require.Equal(t, map[bool]string{true: ofControlPlanes, false: ofWorkers}[slices.Contains(controlPlanes, node)], one(t, tc.Server, id).Flavor.ID, node)
		}
		ledger.RequireNothingLost(t, clients)
	}

	step(t, "a size that cannot be had stops at one machine, and setting it back rebuilds only that", func(t *testing.T) {
		before := d.ids(t, serverType)
		d.SetInput(t, "workers.0.size", hugeFlavor)
		d.Fails(t, "up", "--skip-preview")
		d.SetInput(t, "workers.0.size", "m1.medium")
		d.Up(t, "--skip-preview")
		requireFlavors(t, "m1.medium", "m1.medium")
		before["general-1"] = d.id(t, serverType, "general-1")
		assert.Equal(t, before, d.ids(t, serverType))
	})

	step(t, "both pools get a new size, one machine at a time, through a kill", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.0.size", "m1.small")
		d.SetInput(t, "workers.0.size", "m1.small")
		preview := d.Preview(t)
		assert.Contains(t, preview.Output, "cluster-cp-2: for its new size, leave (drain, leave etcd")
		assert.Contains(t, preview.Planned(), stack.Step{Op: apitype.OpReplace, Type: serverType, Name: "cluster.general-2"})

		var fewest atomic.Int64
		fewest.Store(5)
		defer traffic.Repeat(t, time.Second, func(context.Context) {
			if nodes, err := clients.Kubectl("get", "nodes"); err == nil {
				fewest.Store(min(fewest.Load(), int64(strings.Count(nodes, " Ready "))))
			}
		})()
		d.KillUpWhen(t, func(events stack.Events) bool { return strings.Contains(events.Statuses(), "cp-2 to leave etcd") })
		d.Up(t, "--skip-preview")
		requireFlavors(t, "m1.small", "m1.small")
		assert.EqualValues(t, 4, fewest.Load(), "the fewest Nodes that were Ready")

	})

	step(t, "then nothing changes, and a machine is guarded again", func(t *testing.T) {
		d.Refresh(t)
		d.RequireNoChanges(t)
		assert.Contains(t, d.Fails(t, "up", "--skip-preview", "--replace", "**::cluster.cp-1").Errors(), "the machine of cp-1 would be deleted and made anew")
	})

	step(t, "one named worker is removed", func(t *testing.T) {
		d.SetInput(t, "workers", "[{name: general, count: 1, retired: [general-1], size: m1.small}]")
		assert.ElementsMatch(t, []string{"delete general-1", "delete general-1-port"}, cloudChanges(d.Up(t, "--skip-preview")))
		d.requireNodes(t, clients, controlPlanes, "general-2")
		d.RequireNoLeaks(t)
	})
}
