package daytwo

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

func scaleOut(t *testing.T, c *cluster) {
	c.setControlPlanes(t, "cp1", "cp2", "cp3")
	c.killUpAt(t, 1, kind(machine.Installed))
	c.up(t)
	c.requireMembers(t, []string{"cp1", "cp2", "cp3"}, "w1")

	// The new machines come first, where a careless bootstrap would take one.
	five := []string{"cp4", "cp5", "cp1", "cp2", "cp3"}
	c.setControlPlanes(t, five...)
	c.up(t)
	c.requireMembers(t, five, "w1")
	assert.Equal(t, []string{"cp2", "cp2", "cp3", "cp3", "cp4", "cp4", "cp5", "cp5"},
		c.events(t, kind(machine.Installed, machine.EtcdJoined)).nodes(), "each joins before the next starts")
	assert.Empty(t, c.events(t, kind(machine.Bootstrapped)))
}

func undoneScaleIn(t *testing.T, c *cluster) {
	undo := c.stack.Undoable(t)
	c.setControlPlanes(t, "cp1", "cp4", "cp5")
	c.killUpAt(t, 1, kind(machine.EtcdLeft))
	undo()
	c.up(t)

	c.requireMembers(t, []string{"cp1", "cp2", "cp3", "cp4", "cp5"}, "w1")
	assert.Equal(t, []string{"cp2", "cp2"}, c.events(t, kind(machine.EtcdLeft, machine.EtcdJoined)).nodes())
	assert.Empty(t, c.cordoned(t))
}

func scaleIn(t *testing.T, c *cluster) {
	c.placePod(t, "app", "cp1")
	c.setControlPlanes(t, "cp3", "cp4", "cp5")
	assert.Contains(t, c.stack.Preview(t).Output, "cp1, cp2: leave (drain, leave etcd, delete the Node, erase the machine's config and keep its data)")
	require.Equal(t, "cp1", c.vipHolder(t))
	c.killUpAt(t, 1, kind(machine.EtcdLeft))
	c.up(t)

	c.requireMembers(t, []string{"cp3", "cp4", "cp5"}, "w1")
	assert.ElementsMatch(t, []string{"cp1", "cp2"}, c.events(t, kind(machine.EtcdLeft)).nodes())
	handover := c.events(t, func(e event) bool {
		return e.Kind == machine.VIPAcquired || e.Kind == machine.EtcdLeft && e.Node == "cp1"
	})
	assert.Equal(t, machine.VIPAcquired, handover[0].Kind, "the VIP moves before its holder leaves etcd")
	assert.Empty(t, c.pods(t), "the pod was evicted")
	assert.Empty(t, c.events(t, kind(machine.Bootstrapped, machine.PowerOff)))
	c.awaitMaintenance(t, "cp1", "cp2")
	c.writer.RequireProgress(t)
	for _, name := range []string{"cp1", "cp2"} {
		require.NoError(t, c.machines[name].PowerOff())
	}
}

// awaitMaintenance shows that the machines have no config with which to join again.
func (c *cluster) awaitMaintenance(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		back := func(e event) bool { return e.Node == name && e.Kind == machine.Maintenance }
		require.Eventually(t, func() bool { return len(c.events(t, back)) > 0 }, patience, time.Second, "%s returns to maintenance mode", name)
	}
}

func (c *cluster) vipHolder(t *testing.T) string {
	t.Helper()
	var names []string
	var machines []*lab.MetalMachine
	for name, m := range c.machines {
		names, machines = append(names, name), append(machines, m)
	}
	return names[slices.Index(machines, lab.HolderOf(t, netip.MustParseAddr(c.subnet+".10"), machines))]
}

// controlPlanes puts the VIP's holder first. The tests spare it, since its lease would cost them a minute.
func (c *cluster) controlPlanes(t *testing.T) []string {
	t.Helper()
	c.writer.RequireProgress(t)
	holder := c.vipHolder(t)
	others := slices.DeleteFunc(c.clients.NodeNames(t), func(name string) bool { return name == holder || !isControlPlane(name) })
	return append([]string{holder}, others...)
}

func replaceDead(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	dead := members[1]
	require.NoError(t, c.machines[dead].PowerOff())
	members[1] = "cp6"
	c.setControlPlanes(t, members...)
	c.up(t)

	c.requireMembers(t, members, "w1")
	changes := c.events(t, kind(machine.EtcdRemoved, machine.Installed))
	require.Len(t, changes, 2)
	assert.Equal(t, dead, changes[0].Detail, "the dead member goes first")
	assert.Equal(t, "cp6", changes[1].Node)
}

func replaceWiped(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	wiped := c.machines[members[1]]
	require.NoError(t, wiped.Wipe())
	require.NoError(t, wiped.Start())
	c.stack.SetInput(t, "rollout.trigger", "wiped")
	c.up(t)

	c.requireMembers(t, members, "w1")
	assert.Equal(t, members[1:2], c.events(t, kind(machine.EtcdJoined)).nodes())
	assert.Empty(t, c.events(t, kind(machine.Bootstrapped)))
}

func replaceWorker(t *testing.T, c *cluster) {
	c.kubectl(t, "create", "--filename", writeFile(t, "apiVersion: v1\nkind: Node\nmetadata: {name: guest}\n"))
	c.placePod(t, "app", "w1")
	c.machines["old w1"], c.machines["w1"] = c.machines["w1"], nil
	c.setWorkers(t, "w1")
	c.stack.SetInput(t, "metal.resetOnRemoval", "true")
	result := c.up(t)

	assert.Equal(t, []string{"old w1", "w1"}, c.events(t, kind(machine.Reset, machine.Installed)).nodes())
	assert.Equal(t, c.machines["w1"].Address.String(), c.nodeFields(t, `.status.addresses[?(@.type=="InternalIP")].address`)["w1"])
	assert.Empty(t, c.pods(t))
	assert.Contains(t, result.Warnings(), "the Node guest was not made by this cluster's program")
	c.clients.MustKubectl(t, "delete", "node", "guest")
}

func scaleToOne(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	c.setControlPlanes(t, members[2])
	c.up(t)

	c.requireMembers(t, members[2:], "w1")
	for _, name := range members[:2] {
		own := func(e event) bool {
			return e.Node == name && kind(machine.EtcdLeft, machine.Reset, machine.Maintenance)(e)
		}
		require.Eventually(t, func() bool { return len(c.events(t, own)) == 3 }, patience, time.Second, "%s returns to maintenance mode", name)
		assert.Equal(t, machine.EtcdLeft, c.events(t, own)[0].Kind)
	}
	c.writer.RequireProgress(t)
}
