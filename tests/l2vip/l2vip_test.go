// Package l2vip tests clusters on bare metal, end to end.
package l2vip

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// patience is for what takes seconds on an idle machine, or a minute if a lease must run out.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	lab.Main(m, stack.Tools(stack.GoExample("l2-vip-go"), stack.GoExample("endpoint-pair-go"))...)
}

func TestL2Vip(t *testing.T) {
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"YAML example", testYAMLExample},
		{"Go example", testGoExample},
		{"DNS name and own secrets", testDNSName},
		{"endpoint pair", testEndpointPair},
		{"refusals", testRefusals},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			test.run(t)
		})
	}
}

// layout is the addressing that both examples use, each in a /24 of its own.
type layout string

func (l layout) host(n int) string       { return fmt.Sprintf("%s.%d", l, n) }
func (l layout) subnet() string          { return l.host(0) + "/24" }
func (l layout) vip() string             { return l.host(10) }
func (l layout) controlPlanes() []string { return []string{l.host(11), l.host(12), l.host(13)} }
func (l layout) nodes() []string         { return append(l.controlPlanes(), l.host(21)) }

func (l layout) vipHolder(t *testing.T, machines []*lab.MetalMachine) *lab.MetalMachine {
	return lab.HolderOf(t, netip.MustParseAddr(l.vip()), machines)
}

// endpoints is the output of that name.
type endpoints struct {
	Kubernetes struct{ Internal, External string }
	Talos      struct{ Internal, External []string }
}

// requireWorkingCluster allows no retry: the outputs are promised to work as soon as they exist.
func requireWorkingCluster(t *testing.T, cluster *lab.Cluster, addresses layout) {
	t.Helper()
	ready := cluster.MustKubectl(t, "get", "nodes", "-o", `jsonpath={range .items[*]}`+
		`{.status.addresses[0].address}={.status.conditions[?(@.type=="Ready")].status} {end}`)
	for _, node := range addresses.nodes() {
		assert.Contains(t, ready, node+"=True")
		assert.Contains(t, cluster.MustTalosctl(t, "-n", node, "version"), "v1.12.6")
	}
	members := cluster.EtcdMembers(t, addresses.host(11))
	require.Len(t, members, 3)
	assert.Subset(t, cluster.NodeNames(t), members)
	for _, node := range addresses.controlPlanes()[1:] {
		assert.Equal(t, members, cluster.EtcdMembers(t, node), "etcd as %s sees it", node)
	}
}

// count returns how often something has happened to the machines.
func count(t *testing.T, kind machine.EventKind, machines ...*lab.MetalMachine) int {
	t.Helper()
	total := 0
	for _, m := range machines {
		journal, err := m.Journal()
		require.NoError(t, err)
		for _, event := range journal {
			if event.Kind == kind {
				total++
			}
		}
	}
	return total
}

func waitForAPI(t *testing.T, cluster *lab.Cluster) {
	t.Helper()
	lab.Eventually(t, patience, "the Kubernetes API", func() error {
		_, err := cluster.Kubectl("get", "--raw", "/readyz")
		return err
	})
}
