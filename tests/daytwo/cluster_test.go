package daytwo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

const (
	oldTalos, newTalos           = "v1.11.6", "v1.12.6"
	oldKubernetes, newKubernetes = "v1.33.4", "v1.34.3"
	patience                     = 3 * time.Minute
)

const program = `
name: daytwo
runtime: yaml
resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: ` + oldTalos + `
      kubernetesVersion: ` + oldKubernetes + `
      extensions: [siderolabs/iscsi-tools]
      metal: {}
      network: {nodeCidrs: [%[1]s.0/24]}
      endpoint: {vip: %[1]s.10}
      controlPlanes: [{name: cp}]
      workers: [{name: general}]
      rollout: {workerBatchSize: 2}
      timeouts: {node: 5m}
outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  secrets: ${cluster.secrets}
`

// cluster is a deployed stack, its machines by hostname, and those who watch it.
type cluster struct {
	lab      *lab.Lab
	rack     *lab.Metal
	stack    *stack.Stack
	clients  *lab.Cluster
	machines map[string]*lab.MetalMachine
	writer   *traffic.Ledger
	watch    *watch

	subnet       string
	racked       int
	chapterStart time.Time
}

func newCluster(t *testing.T, subnet string, controlPlanes, workers []string) *cluster {
	l := lab.New(t)
	c := &cluster{lab: l, rack: l.Metal(subnet + ".0/24"), subnet: subnet, machines: map[string]*lab.MetalMachine{}, watch: startWatch(t)}
	c.stack = stack.FromYAML(t, l, fmt.Sprintf(program, subnet))
	c.setControlPlanes(t, controlPlanes...)
	c.setWorkers(t, workers...)
	c.up(t)
	c.clients = c.stack.Cluster(t)
	c.writer = traffic.StartLedger(t, c.clients)
	return c
}

func (c *cluster) beginChapter() { c.chapterStart = time.Now() }

func (c *cluster) up(t *testing.T) stack.Result {
	t.Helper()
	return c.stack.Up(t, "--skip-preview")
}

// upFails returns the errors of a deployment that must fail.
func (c *cluster) upFails(t *testing.T) string {
	t.Helper()
	return c.stack.Fails(t, "up", "--skip-preview").Errors()
}

// killUpAt kills a deployment when this chapter's journals first show count matching events.
func (c *cluster) killUpAt(t *testing.T, count int, match func(event) bool) {
	t.Helper()
	c.stack.KillUpWhen(t, func(stack.Events) bool { return len(c.events(t, match)) >= count })
}

func (c *cluster) setControlPlanes(t *testing.T, names ...string) {
	c.stack.SetInput(t, "controlPlanes.0.machines", "%s", c.machineList(t, names))
	for _, name := range names {
		c.watch.add(name, c.machines[name])
	}
}

func (c *cluster) setWorkers(t *testing.T, names ...string) {
	c.stack.SetInput(t, "workers.0.machines", "%s", c.machineList(t, names))
}

// machineList racks a machine for each name that has none.
func (c *cluster) machineList(t *testing.T, names []string) string {
	var entries []string
	for _, name := range names {
		if c.machines[name] == nil {
			c.racked++
			c.machines[name] = c.rack.Boot(t, fmt.Sprintf("%s.%d", c.subnet, 10+c.racked))[0]
		}
		entries = append(entries, fmt.Sprintf("{hostname: %s, address: %s}", name, c.machines[name].Address))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

// talosctl asks a node directly.
func (c *cluster) talosctl(t *testing.T, name string, args ...string) string {
	t.Helper()
	address := c.machines[name].Address.String()
	return c.clients.MustTalosctl(t, append([]string{"--endpoints", address, "--nodes", address}, args...)...)
}

// kubectl allows for the moment that the VIP takes to move.
func (c *cluster) kubectl(t *testing.T, args ...string) (out string) {
	t.Helper()
	lab.Eventually(t, patience, "kubectl "+strings.Join(args, " "), func() (err error) {
		out, err = c.clients.Kubectl(args...)
		return err
	})
	return out
}

// nodeFields returns one field of every Node, by name.
func (c *cluster) nodeFields(t *testing.T, path string) map[string]string {
	t.Helper()
	fields := map[string]string{}
	for line := range strings.Lines(c.kubectl(t, "get", "nodes", "-o", `jsonpath={range .items[*]}{.metadata.name}={`+path+`}{"\n"}{end}`)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = value
	}
	return fields
}

func (c *cluster) cordoned(t *testing.T) []string {
	t.Helper()
	fields := c.nodeFields(t, ".spec.unschedulable")
	maps.DeleteFunc(fields, func(_, value string) bool { return value != "true" })
	return slices.Sorted(maps.Keys(fields))
}

// requireMembers checks etcd as each control plane sees it, and the Nodes.
func (c *cluster) requireMembers(t *testing.T, controlPlanes []string, workers ...string) {
	t.Helper()
	for _, name := range controlPlanes {
		var members []string
		for _, line := range strings.Split(strings.TrimSpace(c.talosctl(t, name, "etcd", "members")), "\n")[1:] {
			members = append(members, strings.Fields(line)[2])
		}
		require.ElementsMatch(t, controlPlanes, members, "etcd as %s sees it", name)
	}
	ready := map[string]string{}
	for _, name := range slices.Concat(controlPlanes, workers) {
		ready[name] = "True"
	}
	require.Equal(t, ready, c.nodeFields(t, `.status.conditions[?(@.type=="Ready")].status`))
}

// placePod binds a running pod to a node.
func (c *cluster) placePod(t *testing.T, name, node string) {
	t.Helper()
	c.kubectl(t, "run", name, "--image=app", fmt.Sprintf(`--overrides={"spec":{"nodeName":%q}}`, node))
	c.kubectl(t, "patch", "pod", name, "--subresource=status",
		`--patch={"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
}

func (c *cluster) pods(t *testing.T) []string {
	t.Helper()
	return strings.Fields(c.kubectl(t, "get", "pods", "-o", "jsonpath={.items[*].metadata.name}"))
}

// event is a line of a named machine's journal.
type event struct {
	machine.Event
	Node string
}

type events []event

// events returns the matching events of this chapter, oldest first.
func (c *cluster) events(t *testing.T, match func(event) bool) events {
	t.Helper()
	var found events
	for name, m := range c.machines {
		journal, err := m.Journal()
		require.NoError(t, err)
		for _, entry := range journal {
			if e := (event{entry, name}); e.Time.After(c.chapterStart) && match(e) {
				found = append(found, e)
			}
		}
	}
	slices.SortFunc(found, func(a, b event) int { return a.Time.Compare(b.Time) })
	return found
}

func (found events) nodes() []string {
	var names []string
	for _, e := range found {
		names = append(names, e.Node)
	}
	return names
}

func kind(kinds ...machine.EventKind) func(event) bool {
	return func(e event) bool { return slices.Contains(kinds, e.Kind) }
}

func isControlPlane(name string) bool { return strings.HasPrefix(name, "cp") }

// mostRebooting returns how many nodes of a role were ever between a reboot and being back at work.
func (c *cluster) mostRebooting(t *testing.T, controlPlanes bool) int {
	t.Helper()
	back := map[bool]string{true: "kube-apiserver", false: "kubelet"}[controlPlanes]
	down, most := map[string]bool{}, 0
	for _, e := range c.events(t, func(e event) bool { return isControlPlane(e.Node) == controlPlanes }) {
		if e.Kind == machine.Reboot {
			down[e.Node] = true
		} else if e.Kind == machine.ComponentReady && e.Component == back {
			delete(down, e.Node)
		}
		most = max(most, len(down))
	}
	return most
}
