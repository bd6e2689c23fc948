package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
)

// The size of both the example and the baseline.
const nodeCount, controlPlaneCount = 5, 3

// cluster is one on the lab's OpenStack, whoever built it.
type cluster struct {
	*lab.Cluster

	nodes []node
}

type node struct {
	*fabric.Machine

	name, address string
	controlPlane  bool
}

// awaitReadyNodes ends the clock for the package and the baseline alike. It returns how long it waited.
func awaitReadyNodes(t lab.T, clients *lab.Cluster) time.Duration {
	start := time.Now()
	for {
		out, err := clients.Kubectl("get", "nodes", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`)
		if err == nil && strings.Count(out, "True") == nodeCount {
			return time.Since(start)
		}
		require.Less(t, time.Since(start), patience, "the nodes are not Ready: %s %v", out, err)
		time.Sleep(500 * time.Millisecond)
	}
}

// newCluster is for stand-ins, and returns once every API server is ready.
func newCluster(t lab.T, cloud *openstack.Cloud, clients *lab.Cluster) *cluster {
	c := findCluster(t, cloud, clients)
	for _, n := range c.controlPlanes() {
		n.awaitAPIServer(t, time.Time{})
	}
	return c
}

func findCluster(t lab.T, cloud *openstack.Cloud, clients *lab.Cluster) *cluster {
	servers, err := cloud.API.Servers(t.Context())
	require.NoError(t, err)
	machines := map[string]*fabric.Machine{}
	for _, server := range servers {
		machines[server.Name] = cloud.Machine(server.ID)
	}
	const nameColumn, addressColumn = 0, 5
	c := &cluster{Cluster: clients}
	for row := range strings.Lines(clients.MustKubectl(t, "get", "nodes", "-o", "wide", "--no-headers")) {
		fields := strings.Fields(row)
		n := node{name: fields[nameColumn], address: fields[addressColumn]}
		// A control plane's Node is Ready some time before it has the role's label.
		n.Machine, n.controlPlane = machines[n.name], strings.Contains(n.name, "-cp-")
		require.NotNil(t, n.Machine, n.name)
		c.nodes = append(c.nodes, n)
	}
	require.Len(t, c.controlPlanes(), controlPlaneCount)
	return c
}

// controlPlanes are in order of name.
func (c *cluster) controlPlanes() []node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n node) bool { return !n.controlPlane })
}

// etcdLeader waits until every control plane is a member, and returns the one that leads.
func (c *cluster) etcdLeader(t lab.T) (leader node) {
	lab.Eventually(t, patience, "etcd to have all its members and a leader", func() error {
		leader = node{}
		for _, n := range c.controlPlanes() {
			out, err := c.TalosctlWithin(10*time.Second, "-n", n.address, "etcd", "status")
			if err != nil {
				return err
			}
			// The member's id is the second column. A leader's row repeats it, and a learner's says "true".
			_, row, _ := strings.Cut(out, "\n")
			if strings.Contains(row, "true") {
				return fmt.Errorf("%s is a learner", n.name)
			}
			if strings.Count(row, strings.Fields(row)[1]) > 1 {
				leader = n
			}
		}
		if leader.Machine == nil {
			return errors.New("no member leads")
		}
		return nil
	})
	return leader
}

// revive powers a control plane on, and returns once its API server is ready.
func (n node) revive(t lab.T) {
	start := time.Now()
	require.NoError(t, n.Start())
	n.awaitAPIServer(t, start)
}

// awaitAPIServer returns once an API server has become ready on the node after the given time.
func (n node) awaitAPIServer(t lab.T, start time.Time) {
	lab.Eventually(t, patience, n.name+" to serve again", func() error {
		journal, err := n.Journal()
		for _, event := range journal {
			if event.Kind == machine.ComponentReady && event.Component == "kube-apiserver" && event.Time.After(start) {
				return nil
			}
		}
		return errors.Join(errors.New("its API server is not ready"), err)
	})
}

func (c *cluster) powerOff(t lab.T) {
	for _, n := range c.nodes {
		require.NoError(t, n.PowerOff())
	}
}
