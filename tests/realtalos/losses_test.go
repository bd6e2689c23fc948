package realtalos

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// powerCut takes the VIP's holder, in a lab where the discovery service is out of reach.
func powerCut(t *testing.T, c *cluster) {
	const readySince = `.status.conditions[?(@.type=="Ready")].lastTransitionTime`
	holder, start := c.holder(t), time.Now()
	before := c.field(t, "nodes -l !node-role.kubernetes.io/control-plane", readySince)
	api := traffic.GapsAfterKill(t, c.clients, c.machines[holder].Machine)

	// By then Kubernetes has judged every node.
	lab.Eventually(t, 3*time.Minute, holder+" to be given up", func() error {
		_, err := c.clients.Kubectl("wait", "--timeout=1s", "--for=condition=Ready=Unknown", "node/"+holder)
		return err
	})
	c.web.Ask(t)
	t.Logf("the longest gap of the Service: %s; of the API: %s", c.web.OutageSince(start), api)
	assert.Equal(t, before, c.field(t, "nodes -l !node-role.kubernetes.io/control-plane", readySince), "the workers stay Ready")
	c.ledger.RequireNothingLost(t, c.clients)

	require.NoError(t, c.machines[holder].Start())
	c.SetInput(t, "rollout.trigger", "after the power cut")
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
}

func restore(t *testing.T, c *cluster) {
	c.clients.MustKubectl(t, "create", "secret", "generic", "precious", "--from-literal=word=kept")
	c.ledger.Stop()
	c.SetInput(t, "backup", "{directory: backups}")
	c.SetInput(t, "controlPlanes.0.labels", "{example.com/saved: 'true'}")
	c.Up(t, "--skip-preview")
	snapshots, err := filepath.Glob(filepath.Join(c.Dir, "backups", "*"))
	require.NoError(t, err)
	require.Len(t, snapshots, 1)

	for _, name := range c.controlPlanes {
		require.NoError(t, c.machines[name].Wipe())
		require.NoError(t, c.machines[name].Start())
		c.machines[name].WaitForTalosAPI(t)
	}
	c.SetInput(t, "backup", "null")
	c.SetInput(t, "rollout.trigger", "after the loss")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "recovery.snapshot")

	c.SetInput(t, "recovery", "{snapshot: backups/%s}", filepath.Base(snapshots[0]))
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
	c.ledger.RequireNothingLost(t, c.clients)
	assert.Equal(t, "a2VwdA==", c.clients.MustKubectl(t, "get", "secret", "precious", "-o", "jsonpath={.data.word}"))
	c.web.Ask(t)
	// A snapshot holds keys in the clear, as etcd does.
	require.NoError(t, os.RemoveAll(filepath.Dir(snapshots[0])))
}

// lostQuorum restores from what a rollout saved of the one control plane that is left of the three from swapNamesakes.
func lostQuorum(t *testing.T, c *cluster) {
	c.clients.MustKubectl(t, "create", "configmap", "last-write")
	for _, name := range []string{"cp2", "cp3"} {
		require.NoError(t, c.machines[name].Wipe())
	}

	backups := t.TempDir()
	c.SetInput(t, "timeouts.node", "30s")
	c.SetInput(t, "backup", "{directory: %q}", backups)
	c.SetInput(t, "rollout.trigger", "after the loss")
	failure := c.Fails(t, "up", "--skip-preview").Errors()
	saved, err := filepath.Glob(filepath.Join(backups, "*"))
	require.NoError(t, err)
	require.Len(t, saved, 1, failure)
	assert.Contains(t, failure, "was saved to "+saved[0])

	require.NoError(t, c.machines["cp1"].Wipe())
	require.NoError(t, c.machines["cp1"].Start())
	c.setControlPlanes(t, "cp1")
	c.SetInput(t, "timeouts.node", "null")
	c.SetInput(t, "backup", "null")
	c.SetInput(t, "recovery", "{snapshot: %q}", saved[0])
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
	c.clients.MustKubectl(t, "get", "configmap", "last-write")
}
