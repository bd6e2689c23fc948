package daytwo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

func (c *cluster) setFaults(t *testing.T, faults machine.Faults) {
	t.Helper()
	for _, m := range c.machines {
		require.NoError(t, m.Update(func(spec *machine.Spec) { spec.Faults = faults }))
	}
}

func failedUpgrade(t *testing.T, c *cluster) {
	first := c.controlPlanes(t)[1]
	c.stack.SetInput(t, "talosVersion", newTalos)

	c.setFaults(t, machine.Faults{UnpullableImages: []string{newTalos}})
	assert.Contains(t, c.upFails(t), "check talosVersion")
	assert.Empty(t, c.events(t, kind(machine.Reboot)))
	assert.Empty(t, c.cordoned(t))

	c.setFaults(t, machine.Faults{UnbootableVersions: []string{newTalos}})
	assert.Contains(t, c.upFails(t), first+" came back on Talos "+oldTalos)
	assert.Equal(t, []string{first}, c.events(t, kind(machine.Upgrade)).nodes())

	c.setFaults(t, machine.Faults{})
	c.stack.SetInput(t, "talosVersion", oldTalos)
	c.up(t)
	assert.Empty(t, c.cordoned(t))
}

func removedFeatureGate(t *testing.T, c *cluster) {
	undo := c.stack.Undoable(t)
	c.stack.SetInput(t, "controlPlanes.0.configPatches", `["cluster: {scheduler: {extraArgs: {feature-gates: LegacySidecarContainers=true}}}"]`)
	c.stack.SetInput(t, "kubernetesVersion", newKubernetes)

	refusal := c.upFails(t)
	assert.Contains(t, refusal, "Kubernetes 1.34 drops what the cluster still uses")
	assert.Regexp(t, `cp1 .* kube-scheduler +LegacySidecarContainers`, refusal)
	assert.Empty(t, c.events(t, func(e event) bool { return e.Kind == machine.ComponentStarted && e.Detail == newKubernetes }))
	undo()
	c.up(t)
}

func upgrade(t *testing.T, c *cluster) {
	backups := filepath.Join(c.lab.Dir, "backups")
	schematic := c.schematic(t, "cp1")
	require.NotEqual(t, machine.EmptySchematic, schematic)
	c.placePod(t, "app", "w3")
	c.kubectl(t, "cordon", "w2")

	c.stack.SetInput(t, "talosVersion", newTalos)
	c.stack.SetInput(t, "kubernetesVersion", newKubernetes)
	c.stack.SetInput(t, "backup", "{directory: %q}", backups)
	preview := c.stack.Preview(t).Output
	assert.Contains(t, preview, "cp1, cp2, cp3: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, one at a time); upgrade Kubernetes 1.33.4 to 1.34.3")
	assert.Contains(t, preview, "w1, w2, w3: upgrade Talos 1.11.6 to 1.12.6 (drain and reboot, 2 at a time)")

	upgraded := func(component string) func(event) bool {
		return func(e event) bool {
			return e.Kind == machine.ComponentStarted && e.Detail == newKubernetes && (component == "" || e.Component == component)
		}
	}
	c.killUpAt(t, 2, kind(machine.Upgrade))
	c.killUpAt(t, 5, kind(machine.Upgrade))
	c.killUpAt(t, 2, upgraded("kube-apiserver"))
	c.up(t)

	upgrades := c.events(t, kind(machine.Upgrade))
	require.Len(t, upgrades, 6, "each node is upgraded once")
	assert.ElementsMatch(t, []string{"cp1", "cp2", "cp3"}, upgrades.nodes()[:3])
	assert.Equal(t, 1, c.mostRebooting(t, true))
	assert.Equal(t, 2, c.mostRebooting(t, false))
	assert.Empty(t, c.pods(t), "the pod was evicted")
	assert.Equal(t, []string{"w2"}, c.cordoned(t), "only the user's cordon is left")
	c.kubectl(t, "uncordon", "w2")

	starts := c.events(t, upgraded(""))
	assert.True(t, starts[0].Time.After(upgrades[5].Time), "Talos goes first")
	var order []string
	for i, e := range starts {
		// Talos restarts an API server again with its scheduler.
		if !slices.ContainsFunc(starts[:i], func(earlier event) bool { return earlier.Node == e.Node && earlier.Component == e.Component }) {
			order = append(order, e.Component+" on "+strings.TrimRight(e.Node, "0123456789"))
		}
	}
	assert.Equal(t, []string{
		"kube-apiserver on cp", "kube-controller-manager on cp", "kube-scheduler on cp", "kubelet on cp", "kubelet on w",
	}, slices.Compact(order))
	var turns []machine.EventKind
	for _, e := range c.events(t, func(e event) bool { return e.Component == "kube-apiserver" && e.Detail == newKubernetes }) {
		turns = append(turns, e.Kind)
	}
	assert.Equal(t, slices.Repeat([]machine.EventKind{machine.ComponentStarted, machine.ComponentReady}, 2*3), turns,
		"each API server serves before the next restarts")

	for name, version := range c.nodeFields(t, ".status.nodeInfo.kubeletVersion") {
		assert.Equal(t, newKubernetes, version, name)
		assert.Contains(t, c.talosctl(t, name, "get", "version"), newTalos, name)
		assert.Equal(t, schematic, c.schematic(t, name), "%s keeps its extensions", name)
		assert.NotContains(t, c.talosctl(t, name, "get", "machineconfig", "-o", "yaml"), "HostnameConfig", "the contract stays at 1.11")
	}
	assert.Equal(t, "registry.k8s.io/kube-proxy:"+newKubernetes, c.image(t, "daemonset/kube-proxy"))

	for pattern, count := range map[string]int{"*-before-upgrade-cp?.snapshot": 3, "*-before-advance-cp?.snapshot": 3} {
		paths, err := filepath.Glob(filepath.Join(backups, pattern))
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(paths), count, pattern)
		info, err := os.Stat(paths[0])
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
	c.stack.SetInput(t, "backup", "null")
	require.NoError(t, os.RemoveAll(backups))
}

func (c *cluster) schematic(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(c.talosctl(t, name, "get", "extensions", "-o", "jsonpath={.spec.metadata.version}"))
}

func (c *cluster) image(t *testing.T, workload string) string {
	t.Helper()
	return c.kubectl(t, "-n", "kube-system", "get", workload, "-o", "jsonpath={.spec.template.spec.containers[0].image}")
}
