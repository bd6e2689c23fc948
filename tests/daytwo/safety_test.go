package daytwo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// TestSafety makes hurried edits with default settings, and each must cost nothing.
func TestSafety(t *testing.T) {
	t.Run("control planes", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, "10.53.0", []string{"cp1", "cp2", "cp3"}, []string{"w1"})
		c.tell(t,
			chapter{"a mistyped address changes nothing", mistypedAddress},
			chapter{"namesakes are swapped one at a time", swapNamesakes},
			chapter{"the survivor of a lost quorum is saved", lostQuorum},
		)
	})
	t.Run("workers", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, "10.54.0", []string{"cp1"}, []string{"w1", "w2", "w3"})
		c.tell(t,
			chapter{"a machine is asked for its disks", chooseDisk},
			chapter{"a frozen setting is not overwritten", frozenSetting},
			chapter{"a worker out of reach is drained", drainSilent},
			chapter{"a local volume keeps its machine", localVolume},
		)
	})
	t.Run("state", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, "10.55.0", []string{"cp1"}, []string{"w1", "w2"})
		c.tell(t,
			chapter{"drift stops a deployment until a preview has named it", drift},
			chapter{"a machine keeps the schematic that it booted with", bootedSchematic},
			chapter{"a dead worker keeps its name, and blocks no credentials", deadWorker},
			chapter{"the secrets are neither replaced nor destroyed", keptSecrets},
			chapter{"lost state changes no node", lostState},
		)
	})
	t.Run("a first deployment is corrected", firstDeployment)
}

func mistypedAddress(t *testing.T, c *cluster) {
	for pool, address := range map[string]string{"controlPlanes": c.subnet + ".200", "workers": c.subnet + ".201"} {
		undo := c.stack.Undoable(t)
		c.stack.SetInput(t, "timeouts.node", "20s")
		c.stack.SetInput(t, pool+".0.machines.0.address", "%s", address)
		assert.Contains(t, c.upFails(t), address)
		undo()
	}
	c.requireMembers(t, []string{"cp1", "cp2", "cp3"}, "w1")
	assert.Empty(t, c.cordoned(t))
	assert.Empty(t, c.events(t, kind(machine.EtcdLeft, machine.Reset)))
}

func swapNamesakes(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	for _, name := range members[1:] {
		c.machines["old "+name], c.machines[name] = c.machines[name], nil
	}
	c.watch.stop() // It knows machines by name.
	c.setControlPlanes(t, members...)
	c.up(t)

	c.requireMembers(t, members, "w1")
	assert.Equal(t, []string{"old " + members[1], members[1], "old " + members[2], members[2]},
		c.events(t, kind(machine.EtcdLeft, machine.EtcdJoined)).nodes())
	c.awaitMaintenance(t, "old "+members[1], "old "+members[2])
}

func lostQuorum(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	c.writer.Stop()
	for _, name := range members[1:] {
		require.NoError(t, c.machines[name].Wipe())
	}
	c.stack.SetInput(t, "timeouts.node", "20s")
	assert.Contains(t, c.upFails(t), "talosctl --nodes "+c.machines[members[0]].Address.String()+" etcd snapshot")

	directory := t.TempDir()
	c.stack.SetInput(t, "backup", "{directory: %q}", directory)
	failure := c.upFails(t)
	saved, err := filepath.Glob(filepath.Join(directory, "*"))
	require.NoError(t, err)
	require.Len(t, saved, 1)
	assert.Contains(t, failure, "was saved to "+saved[0])

	// A snapshot is the member's db and a SHA-256.
	snapshot, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	require.NoError(t, c.machines[members[0]].Wipe())
	require.NoError(t, c.machines[members[0]].Start())
	c.setControlPlanes(t, members[0])
	c.stack.SetInput(t, "backup", "null")
	c.stack.SetInput(t, "timeouts.node", "5m")
	undo := c.stack.Undoable(t)
	c.stack.SetInput(t, "recovery", "{snapshot: %q}", saved[0])
	c.stack.SupplySecrets(t, c.otherSecrets(t))
	assert.Contains(t, c.stack.Fails(t, "preview").Errors(), "secrets: recovery.snapshot is of a cluster with other secrets")
	undo()
	c.stack.Pulumi(t, "config", "rm", "bundle")
	c.stack.SetInput(t, "recovery", "{snapshot: %q}", writeFile(t, string(snapshot[:len(snapshot)-32])))
	c.up(t)
	c.requireMembers(t, members[:1], "w1")
}

func chooseDisk(t *testing.T, c *cluster) {
	system, data := machine.Disk{Path: "/dev/nvme0n1", SizeGiB: 240}, machine.Disk{Path: "/dev/sda", SizeGiB: 8000}
	for i, disks := range [][]machine.Disk{{system}, {data, system}} {
		m := c.rack.Add(fmt.Sprintf("%s.%d", c.subnet, 100+i), func(h *lab.Hardware) { h.Spec.Disks = disks })
		require.NoError(t, m.Start())
		m.WaitForTalosAPI(t)
		c.machines[fmt.Sprint("disks", len(disks))] = m
	}
	c.setWorkers(t, "w1", "w2", "w3", "disks1", "disks2")
	failure := c.upFails(t)
	for _, part := range []string{"installDisk: disks2", data.Path, system.Path} {
		assert.Contains(t, failure, part)
	}
	assert.Empty(t, c.events(t, kind(machine.ConfigApplied, machine.Installed)))

	c.stack.SetInput(t, "workers.0.machines.4.installDisk", "%s", system.Path)
	c.up(t)
	for _, name := range []string{"disks1", "disks2"} {
		assert.Contains(t, c.talosctl(t, name, "get", "systemdisk"), "nvme0n1")
	}
	c.setWorkers(t, "w1", "w2", "w3")
	c.up(t)
}

func frozenSetting(t *testing.T, c *cluster) {
	undo := c.stack.Undoable(t)
	c.stack.SetInput(t, "workers.0.configPatches", `["cluster: {network: {dnsDomain: other.local}}"]`)
	assert.Contains(t, c.upFails(t), "w1 runs with another cluster.network.dnsDomain")
	assert.Empty(t, c.events(t, kind(machine.ConfigApplied)))
	undo()
}

func drainSilent(t *testing.T, c *cluster) {
	// The test runs in the operator's own network namespace.
	block := exec.CommandContext(t.Context(), "nft", "--file", "-")
	block.Stdin = strings.NewReader(fmt.Sprintf(
		"table ip silence { chain output { type filter hook output priority 0; ip daddr %s tcp dport 50000 drop; }; }", c.machines["w3"].Address))
	output, err := block.CombinedOutput()
	require.NoError(t, err, string(output))

	c.placePod(t, "guarded", "w3")
	c.kubectl(t, "create", "poddisruptionbudget", "strict", "--selector=run=guarded", "--min-available=1")
	c.stack.SetInput(t, "timeouts.drain", "10s")
	c.setWorkers(t, "w1", "w2")
	assert.Contains(t, c.upFails(t), "default/guarded")
	assert.Equal(t, []string{"guarded"}, c.pods(t))
	assert.Empty(t, c.cordoned(t))

	c.kubectl(t, "delete", "poddisruptionbudget", "strict")
	assert.Contains(t, c.up(t).Warnings(), "removed with its config on it")
	c.requireMembers(t, []string{"cp1"}, "w1", "w2")
}

const volume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: default, name: db}
  hostPath: {path: /var/data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w2]}]}]}}
`

func localVolume(t *testing.T, c *cluster) {
	c.kubectl(t, "create", "--filename", writeFile(t, volume))
	// The stand-in has no controller that binds volumes.
	c.kubectl(t, "patch", "persistentvolume", "data", "--subresource=status", "--type=merge", `--patch={"status":{"phase":"Bound"}}`)
	c.stack.SetInput(t, "metal.resetOnRemoval", "true")
	c.setWorkers(t, "w1")
	assert.Contains(t, c.upFails(t), "holds the data of data (claim default/db)")
	assert.Empty(t, c.events(t, kind(machine.Reset)))
	assert.Empty(t, c.cordoned(t))

	c.kubectl(t, "annotate", "node", "w2", "hatalos.io/discard-volumes=true")
	c.up(t)
	c.awaitMaintenance(t, "w2")
}
