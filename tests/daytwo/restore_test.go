package daytwo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

func restore(t *testing.T, c *cluster) {
	lost := c.controlPlanes(t)[0]
	c.kubectl(t, "create", "secret", "generic", "precious", "--from-literal=word=kept")
	c.writer.Stop()
	c.stack.SetInput(t, "backup", "{directory: backups}")
	c.stack.SetInput(t, "configPatches", `["machine: {sysctls: {vm.swappiness: '1'}}"]`)
	c.up(t)
	snapshots, err := filepath.Glob(filepath.Join(c.stack.Dir, "backups", "*"))
	require.NoError(t, err)
	require.Len(t, snapshots, 1)

	c.watch.stop()
	require.NoError(t, c.machines[lost].Wipe())
	survivors := []string{"cp7", "cp8", "cp9"}
	c.stack.SetInput(t, "backup", "null")
	c.setControlPlanes(t, survivors...)
	assert.Contains(t, c.upFails(t), "recovery.snapshot")
	require.Empty(t, c.events(t, kind(machine.Bootstrapped, machine.Installed)), "nothing is started over a lost cluster")

	whole, err := os.ReadFile(snapshots[0])
	require.NoError(t, err)
	c.stack.SetInput(t, "recovery", "{snapshot: %q}", writeFile(t, string(whole[:len(whole)/2])))
	assert.Contains(t, c.upFails(t), "not a whole etcd snapshot")

	c.stack.SetInput(t, "recovery", "{snapshot: backups/%s}", filepath.Base(snapshots[0]))
	c.up(t)
	bootstraps := c.events(t, kind(machine.Bootstrapped))
	require.Len(t, bootstraps, 1)
	assert.Equal(t, "recover", bootstraps[0].Detail)
	c.requireMembers(t, survivors, "w1")
	assert.Equal(t, "a2VwdA==", c.kubectl(t, "get", "secret", "precious", "-o", "jsonpath={.data.word}"), "a Secret can still be decrypted")
	// A snapshot holds keys in the clear, as etcd does.
	require.NoError(t, os.RemoveAll(filepath.Dir(snapshots[0])))
}

func startEmpty(t *testing.T, c *cluster) {
	c.watch.stop()
	c.writer.Stop()
	controlPlanes := []string{"cp1", "cp2", "cp3"}
	for _, name := range controlPlanes {
		require.NoError(t, c.machines[name].Wipe())
		require.NoError(t, c.machines[name].Start())
	}
	c.stack.SetInput(t, "recovery", "{startEmpty: true}")
	c.up(t)

	assert.Len(t, c.events(t, kind(machine.Bootstrapped)), 1)
	c.requireMembers(t, controlPlanes, "w1", "w2", "w3", "w4")
	assert.NotContains(t, c.kubectl(t, "get", "configmaps"), "write-")
	c.writer = traffic.StartLedger(t, c.clients)
	c.writer.RequireProgress(t)
}
