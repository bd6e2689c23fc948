package realtalos

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/s3"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

const (
	// longestOutage is what a planned change may cost the Service.
	longestOutage = 2 * time.Second
	// longestAPIGap tells a VIP that moved first from one that stayed through a restart. The benchmark has the target.
	longestAPIGap = 15 * time.Second
)

var (
	vip   = netip.MustParseAddr("192.168.10.10")
	hosts = map[string]int{"cp1": 11, "cp2": 12, "cp3": 13, "w1": 21, "w2": 22, "w3": 23}
)

// cluster is examples/l2-vip with other machines, and the traffic that it carries.
type cluster struct {
	*stack.Stack

	lab     *lab.Lab
	rack    *lab.Metal
	clients *lab.Cluster
	// machines has those that are on, by hostname.
	machines               map[string]*lab.MetalMachine
	controlPlanes, workers []string

	web    *traffic.Web
	ledger *traffic.Ledger
	nodes  *traffic.NodeWatch
	store  s3.Store
	// owner is the test that outlasts the chapters.
	owner *testing.T
}

func create(t *testing.T) *cluster {
	l := lab.New(t)
	l.Kind = machine.Real
	c := &cluster{Stack: stack.FromExample(t, l, "l2-vip"), lab: l, rack: l.Metal("192.168.10.0/24"), machines: map[string]*lab.MetalMachine{}, owner: t}
	c.SetInput(t, "kubernetesVersion", tools.OldKubernetesVersion)
	c.setControlPlanes(t, "cp1")
	c.setWorkers(t, "w1", "w2")
	created := c.Up(t)
	c.clients = c.Cluster(t)
	c.requireWhole(t)
	assert.NotContains(t, created.Statuses(), "restart its kubelet", "a kubelet that waits for its certificate is left alone")

	c.web = traffic.StartWeb(t, c.clients, c.rack.Operator)
	c.clients.AwaitPods(t)
	assert.Len(t, slices.Compact(c.field(t, "pods -n kube-system -l k8s-app=kube-dns", ".spec.nodeName")), 2, "cluster DNS is on two nodes")
	c.watch()
	return c
}

// watch writes and watches with today's credentials, from now on.
func (c *cluster) watch() {
	c.ledger, c.nodes = traffic.StartLedger(c.owner, c.clients), traffic.WatchNodes(c.owner, c.clients)
	c.ledger.RequireProgress(c.owner)
}

func (c *cluster) setControlPlanes(t *testing.T, names ...string) {
	c.controlPlanes = names
	c.setPool(t, "controlPlanes", names)
}

func (c *cluster) setWorkers(t *testing.T, names ...string) {
	c.workers = names
	c.setPool(t, "workers", names)
}

func (c *cluster) setPool(t *testing.T, role string, names []string) {
	var entries []string
	for _, name := range names {
		if c.machines[name] == nil {
			c.machines[name] = c.rack.Boot(t, fmt.Sprint("192.168.10.", hosts[name]))[0]
		}
		entries = append(entries, fmt.Sprintf("{hostname: %s, address: %s}", name, c.machines[name].Address))
	}
	c.SetInput(t, role+".0.machines", "[%s]", strings.Join(entries, ", "))
}

// deploy makes a planned change, which no user of the cluster may notice.
func (c *cluster) deploy(t *testing.T) (result stack.Result) {
	t.Helper()
	start := time.Now()
	c.nodes.Lapses()
	api := traffic.GapsDuring(t, c.clients, func() { result = c.Up(t, "--skip-preview") })
	c.web.Ask(t)
	outage := c.web.OutageSince(start)
	t.Logf("the longest gap of the Service: %s; of the API: %s", outage, api)
	assert.Less(t, outage.Length, longestOutage, "the Service: %s", outage)
	assert.Less(t, api.Longest, longestAPIGap, "the API: %s", api)
	assert.Empty(t, c.nodes.Lapses(), "Nodes turned NotReady")
	assert.NotContains(t, result.Statuses(), "is not passing traffic")
	assert.NotContains(t, result.Warnings(), "could not hold back new calls")
	c.ledger.RequireNothingLost(t, c.clients)

	for name, m := range c.machines {
		if !slices.Contains(c.names(), name) {
			require.NoError(t, m.Wipe())
			delete(c.machines, name)
		}
	}
	c.requireWhole(t)
	return result
}

func (c *cluster) names() []string { return slices.Concat(c.controlPlanes, c.workers) }

// requireWhole checks etcd as each control plane sees it, and that every Node is Ready and takes pods.
func (c *cluster) requireWhole(t *testing.T) {
	t.Helper()
	c.clients = c.Cluster(t)
	for _, name := range c.controlPlanes {
		require.ElementsMatch(t, c.controlPlanes, c.clients.EtcdMembers(t, c.machines[name].Address.String()), "etcd as %s sees it", name)
	}
	require.ElementsMatch(t, c.names(), c.clients.NodeNames(t))
	for row := range strings.Lines(c.clients.MustKubectl(t, "get", "nodes", "--no-headers")) {
		require.Equal(t, "Ready", strings.Fields(row)[1], row)
	}
}

func (c *cluster) holder(t *testing.T) string {
	t.Helper()
	var machines []*lab.MetalMachine
	for _, name := range c.controlPlanes {
		machines = append(machines, c.machines[name])
	}
	return c.controlPlanes[slices.Index(machines, lab.HolderOf(t, vip, machines))]
}

// bootIDs are as the Nodes report them.
func (c *cluster) bootIDs(t *testing.T) []string {
	t.Helper()
	return c.field(t, "nodes", ".status.nodeInfo.bootID")
}

// field returns one field of every object that the arguments of `kubectl get` select.
func (c *cluster) field(t *testing.T, selection, path string) []string {
	t.Helper()
	return strings.Fields(c.clients.MustKubectl(t, slices.Concat([]string{"get"}, strings.Fields(selection), []string{"-o", "jsonpath={.items[*]" + path + "}"})...))
}
