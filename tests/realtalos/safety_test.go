package realtalos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// TestSafety has the hurried edits that Talos can run in a container. Those that need a disk run only on the stand-in.
func TestSafety(t *testing.T) {
	t.Run("a first deployment is corrected", firstDeployment)
	create(t).tell(t, []chapter{
		{"a change by hand stops a deployment", changeByHand},
		{"a failed edit is undone without a refresh", undoneEdit},
		{"a last document is added and removed", lastDocument},
		{"a mistyped address changes nothing", mistypedAddress},
		{"the secrets are neither replaced nor destroyed", keptSecrets},
		{"a frozen setting is not overwritten", frozenSetting},
		{"an older program in a new stack changes no node", olderProgram},
		{"a dead worker keeps its name", deadWorker},
		{"a local volume keeps its machine", localVolume},
		{"a worker out of reach is drained", drainSilent},
		{"a removed machine that returns is removed again", returningWorker},
		{"lost state changes no node", lostState},
		{"a rotation is kept and followed", rotation},
		{"namesakes are swapped one at a time", swapNamesakes},
		{"the survivor of a lost quorum is saved", lostQuorum},
	})
}

func (c *cluster) talosctl(t *testing.T, name string, args ...string) string {
	t.Helper()
	return c.clients.MustTalosctl(t, append([]string{"--nodes", c.machines[name].Address.String()}, args...)...)
}

// configVersions change with every config that a node takes.
func (c *cluster) configVersions(t *testing.T) (versions []string) {
	t.Helper()
	for _, name := range c.names() {
		versions = append(versions, c.talosctl(t, name, "get", "machineconfig", "v1alpha1", "-o", "jsonpath={.metadata.version}"))
	}
	return versions
}

func changeByHand(t *testing.T, c *cluster) {
	const drift = "w1: differs in machine.nodeLabels.by-hand"
	c.talosctl(t, "w1", "patch", "machineconfig", "--patch", "machine: {nodeLabels: {by-hand: kept}}")
	before := c.configVersions(t)
	c.SetInput(t, "controlPlanes.0.labels", "{team: platform}")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), drift)
	assert.Equal(t, before, c.configVersions(t))

	assert.Contains(t, c.Refresh(t).Warnings(), drift)
	assert.Contains(t, c.Preview(t).Output, drift)
	c.deploy(t)
	assert.NotContains(t, c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "yaml"), "by-hand")
	c.Refresh(t, "--expect-no-changes")
}

func undoneEdit(t *testing.T, c *cluster) {
	before := c.configVersions(t)
	c.SetInput(t, "workers.0.configPatches", `["machine: {env: {EDIT: unfinished}}"]`)
	boot := c.talosctl(t, "w1", "read", "/proc/sys/kernel/random/boot_id")
	c.KillUpWhen(t, func(stack.Events) bool {
		now, err := c.clients.TalosctlWithin(5*time.Second, "--nodes", c.machines["w1"].Address.String(), "read", "/proc/sys/kernel/random/boot_id")
		time.Sleep(time.Second)
		return err == nil && now != boot
	})
	require.Contains(t, c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "yaml"), "unfinished")

	c.SetInput(t, "workers.0.configPatches", "null")
	assert.Contains(t, c.Up(t).Output, "an earlier deployment did not finish")
	assert.NotContains(t, c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "yaml"), "unfinished")
	assert.Equal(t, before[2], c.configVersions(t)[2], "w2 was never touched")
	c.requireWhole(t)
}

// lastDocument makes a change whose dry run panics in Talos 1.12.6.
func lastDocument(t *testing.T, c *cluster) {
	before := c.bootIDs(t)
	c.SetInput(t, "timeouts.node", "1m")
	c.SetInput(t, "workers.0.configPatches", `["{apiVersion: v1alpha1, kind: StaticHostConfig, name: 192.0.2.7, hostnames: [last.example]}"]`)
	c.Up(t, "--skip-preview")
	c.SetInput(t, "workers.0.configPatches", "null")
	c.Up(t, "--skip-preview")
	c.SetInput(t, "timeouts.node", "null")
	assert.NotContains(t, c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "yaml"), "last.example")
	assert.Equal(t, before, c.bootIDs(t))
}

func frozenSetting(t *testing.T, c *cluster) {
	defer c.Undoable(t)()
	before := c.configVersions(t)
	c.SetInput(t, "workers.0.configPatches", `["cluster: {network: {dnsDomain: other.local}}"]`)
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "cluster.network.dnsDomain")
	assert.Equal(t, before, c.configVersions(t))
}
