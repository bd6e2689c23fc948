package realtalos

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

func mistypedAddress(t *testing.T, c *cluster) {
	const typo = "192.168.10.201"
	defer c.Undoable(t)()
	before, pods := c.configVersions(t), c.field(t, "pods -l app=web", ".metadata.uid")
	c.SetInput(t, "timeouts.node", "20s")
	c.SetInput(t, "workers.0.machines.0.address", typo)
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), typo)
	assert.Equal(t, before, c.configVersions(t))
	assert.Equal(t, pods, c.field(t, "pods -l app=web", ".metadata.uid"))
	c.requireWhole(t)
}

const volumeAndClaim = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /var/data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w2]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: db}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
`

func localVolume(t *testing.T, c *cluster) {
	c.WriteFile(t, "volume.yaml", volumeAndClaim)
	manifest := filepath.Join(c.Dir, "volume.yaml")
	c.clients.MustKubectl(t, "create", "--filename", manifest)
	lab.Eventually(t, time.Minute, "the volume to be bound", func() error {
		_, err := c.clients.Kubectl("wait", "--timeout=1s", "--for=jsonpath={.status.phase}=Bound", "persistentvolume/data")
		return err
	})

	defer c.Undoable(t)()
	c.SetInput(t, "metal.resetOnRemoval", "true")
	c.setPool(t, "workers", []string{"w1"})
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "holds the data of data (claim default/db)")
	c.requireWhole(t)
	c.clients.MustKubectl(t, "delete", "--wait=false", "--filename", manifest)
}

// nft runs in the operator's network namespace, as the test does.
func nft(t *testing.T, rules string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "nft", "--file", "-")
	command.Stdin = strings.NewReader(rules)
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

func drainSilent(t *testing.T, c *cluster) {
	// Both pods are on w2, since w1 was drained for its reboots.
	require.Contains(t, c.field(t, "pods -l app=web", ".spec.nodeName"), "w2")

	nft(t, fmt.Sprintf("table ip silence { chain output { type filter hook output priority 0; ip daddr %s tcp dport 50000 drop; }; }", c.machines["w2"].Address))
	defer nft(t, "delete table ip silence")
	c.setWorkers(t, "w1")
	assert.Contains(t, c.Up(t, "--skip-preview").Warnings(), "removed with its config on it")
	assert.Equal(t, []string{"w1", "w1"}, c.field(t, "pods -l app=web", ".spec.nodeName"), "its pods were evicted")
	c.web.Ask(t)
	c.requireWhole(t)
}

// returningWorker boots the machine that drainSilent could not erase.
func returningWorker(t *testing.T, c *cluster) {
	old := c.machines["w2"]
	require.NoError(t, old.PowerOff())
	delete(c.machines, "w2")
	undo := c.Undoable(t)
	c.SetInput(t, "workers.0.machines.1", "{hostname: w2, address: 192.168.10.23}")
	assert.Contains(t, c.Fails(t, "preview").Errors(), "hostname: an earlier w2 was removed with its config on it")
	undo()

	require.NoError(t, old.Start())
	lab.Eventually(t, 3*time.Minute, "w2 to register again", func() error {
		_, err := c.clients.Kubectl("wait", "--timeout=1s", "--for=condition=Ready", "node/w2")
		return err
	})
	c.Up(t, "--refresh")
	c.requireWhole(t)
	require.NoError(t, old.Wipe())
}

// deadWorker tries to give a new machine the name of one that is only switched off.
func deadWorker(t *testing.T, c *cluster) {
	require.NoError(t, c.machines["w1"].PowerOff())
	assert.Contains(t, c.Refresh(t).Warnings(), "w1: is not healthy (its Talos API does not answer)")

	undo := c.Undoable(t)
	namesake := c.rack.Boot(t, "192.168.10.31")[0]
	c.SetInput(t, "workers.0.machines.0.address", "%s", namesake.Address)
	c.SetInput(t, "timeouts.node", "90s")
	lab.Eventually(t, 3*time.Minute, "w1 to be given up", func() error {
		_, err := c.clients.Kubectl("wait", "--timeout=1s", "--for=condition=Ready=Unknown", "node/w1")
		return err
	})
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "give the machine at 192.168.10.31 another hostname")
	require.NoError(t, namesake.Wipe())

	undo()
	require.NoError(t, c.machines["w1"].Start())
	c.machines["w1"].WaitForTalosAPI(t)
	c.Up(t, "--refresh", "--skip-preview")
	c.requireWhole(t)
}

// swapNamesakes stops at each old machine, since Talos in a container cannot erase its config.
func swapNamesakes(t *testing.T, c *cluster) {
	c.setControlPlanes(t, "cp1", "cp2", "cp3")
	c.Up(t, "--skip-preview")
	old := []*lab.MetalMachine{c.machines["cp2"], c.machines["cp3"]}
	successors := c.rack.Boot(t, "192.168.10.32", "192.168.10.33")
	c.machines["cp2"], c.machines["cp3"] = successors[0], successors[1]
	c.setControlPlanes(t, "cp1", "cp2", "cp3")

	for i, stays := range []*lab.MetalMachine{old[1], successors[0]} {
		assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), fmt.Sprintf("at %s refused to erase its config", old[i].Address))
		members := c.talosctl(t, "cp1", "etcd", "members")
		assert.Equal(t, 2, strings.Count(members, ":2380"), "etcd lacks one member at a time")
		assert.Contains(t, members, stays.Address.String())
		require.NoError(t, old[i].Wipe())
		require.NoError(t, old[i].Start())
		old[i].WaitForTalosAPI(t)
	}
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
	for _, m := range old {
		require.NoError(t, m.PowerOff())
	}
}
