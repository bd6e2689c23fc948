package octavia_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// testDayTwo follows one cluster from an interrupted birth through changes to its control planes.
func testDayTwo(t *testing.T, c *cloud) {
	d := c.small(t)

	step(t, "an up that is killed during the handover resumes", func(t *testing.T) {
		d.killDuringHandover(t, "daytwo-cp-1")
		d.Up(t, "--skip-preview")
		d.requireFloatingIPOnVIP(t)
		d.requireNodes(t, d.Cluster(t), []string{"cp-1"})
	})
	clients := d.Cluster(t)
	clients.MustKubectl(t, "create", "configmap", "precious")

	step(t, "the only control plane is not made anew", func(t *testing.T) { d.testNoRebuild(t, clients) })

	step(t, "a secret range keeps its rule, under a name that does not give it away", d.testSecretRange)

	// change applies an edit, and checks what it did to the cloud's objects.
	change := func(t *testing.T, controlPlanes []string, want ...string) {
		result, stays := d.upWatchingFloatingIP(t, "--skip-preview")
		require.ElementsMatch(t, want, cloudChanges(result))
		require.Equal(t, []string{d.id(t, portType, "vip")}, portsOf(stays), "the floating IP moved")
		d.requireNodes(t, clients, controlPlanes)
		require.Equal(t, d.memberAddresses(t, kubernetesPort, controlPlanes...), d.members(t, "kubernetes"))
		require.Equal(t, d.memberAddresses(t, talosPort, controlPlanes...), d.members(t, "talos"))
		clients.MustKubectl(t, "get", "configmap", "precious")
	}

	step(t, "control planes scale from one to three", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.1", "{name: next, count: 2, size: %q}", c.flavor)
		change(t, []string{"cp-1", "next-1", "next-2"}, nodeChanges(apitype.OpCreate, "next-1", "next-2")...)
	})

	step(t, "a deleted first control plane comes back on its port", func(t *testing.T) {
		deleted := d.id(t, serverType, "cp-1")
		remove(t, c.Nova, "servers/"+deleted)
		d.Refresh(t)
		change(t, []string{"cp-1", "next-1", "next-2"}, "create cp-1")
		require.NotEqual(t, deleted, d.id(t, serverType, "cp-1"))
		require.Equal(t, d.id(t, serverType, "cp-1"), d.port(t, "cp-1-port").DeviceID)
	})

	step(t, "the first and the last control plane leave while Talos is upgraded", func(t *testing.T) {
		d.SetInput(t, "controlPlanes", "[{name: next, count: 1, size: %q}]", c.flavor)
		d.SetInput(t, "talosVersion", "v1.12.7")
		change(t, []string{"next-1"},
			append(nodeChanges(apitype.OpDelete, "cp-1", "next-2"), "create v1-12-7", "delete v1-12-6")...)
		require.Contains(t, clients.MustTalosctl(t, "-n", d.address(t, "next-1"), "version", "--short"), "v1.12.7")
	})

	step(t, "refresh and up change nothing although the server's image is gone", func(t *testing.T) {
		d.Refresh(t)
		d.RequireNoChanges(t)
		d.requireFloatingIPOnVIP(t)
	})

	step(t, "a detached port does not cost the last control plane its server", func(t *testing.T) { d.testDetachedPort(t, clients) })
}

// killDuringHandover kills the first `pulumi up` once the load balancer is in the state, since a kill orphans whatever
// the provider is creating. The lab holds the bootstrap back until then, and kills just after that call.
func (d *deployment) killDuringHandover(t *testing.T, firstServer string) {
	recorded := func(events stack.Events) bool {
		return events.Started("hatalos:index:Bootstrap") && events.Completed(memberType) && len(d.ids(t, memberType)) == 2
	}
	if realCloud {
		d.KillUpWhen(t, recorded)
		return
	}
	d.cloud.fabric.BootWithFaults(firstServer, machine.Faults{ClockNotInSync: true})
	held := true
	d.KillUpWhen(t, func(events stack.Events) bool {
		if held && recorded(events) {
			held = false
			require.NoError(t, d.machine(t, "cp-1").Update(func(spec *machine.Spec) { spec.Faults = machine.Faults{} }))
		}
		return !held && len(d.bootstraps(t)) > 0
	})
	require.Equal(t, d.id(t, portType, "cp-1-port"), d.floatingIP(t).PortID)
}

// step is a subtest that the following ones build on.
func step(t *testing.T, name string, run func(*testing.T)) {
	if !t.Run(name, run) {
		t.FailNow()
	}
}

// cloudChanges describes the steps that touched OpenStack, as in "create cp-1-port".
func cloudChanges(result stack.Result) []string {
	var changes []string
	for _, step := range result.Changes() {
		if strings.HasPrefix(step.Type, "openstack:") {
			changes = append(changes, string(step.Op)+" "+step.Name[strings.LastIndex(step.Name, ".")+1:])
		}
	}
	return changes
}

// nodeChanges returns the steps that add or remove control planes.
func nodeChanges(op apitype.OpType, nodes ...string) []string {
	var changes []string
	for _, node := range nodes {
		for _, name := range []string{node, node + "-port", "kubernetes-" + node, "talos-" + node} {
			changes = append(changes, string(op)+" "+name)
		}
	}
	return changes
}
