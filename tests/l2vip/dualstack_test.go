package l2vip

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// checkDualStack takes each node's two addresses with the primary one first, and the control planes before the workers.
func checkDualStack(t *testing.T, cluster *lab.Cluster, controlPlanes int, nodes [][2]string) {
	t.Helper()
	var want []string
	members := cluster.MustTalosctl(t, "-n", nodes[0][0], "etcd", "members")
	for i, addresses := range nodes {
		want = append(want, addresses[0]+" "+addresses[1])
		assert.Equal(t, i < controlPlanes, strings.Contains(members, addresses[0]), "%s in %s", addresses[0], members)
		assert.NotContains(t, members, addresses[1])
	}
	registered := cluster.MustKubectl(t, "get", "nodes", "-o", `jsonpath={range .items[*]}{.status.addresses[?(@.type=="InternalIP")].address},{end}`)
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSuffix(registered, ","), ","))

	families := []string{"IPv4", "IPv6"}
	if strings.Contains(nodes[0][0], ":") {
		slices.Reverse(families)
	}
	assert.Equal(t, strings.Join(families, " "), cluster.MustKubectl(t, "get", "service", "-n", "kube-system", "kube-dns", "-o", "jsonpath={.spec.ipFamilies[*]}"))
	cluster.MustTalosctl(t, "-e", nodes[0][1], "-n", nodes[len(nodes)-1][1], "version")
}
