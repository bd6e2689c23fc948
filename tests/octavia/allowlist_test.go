package octavia_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// nobody is a range from which no test calls.
const nobody = "192.0.2.240/28"

func testAllowList(t *testing.T, c *cloud) {
	d := c.example(t, "openstack-allow-list")
	_, stays := d.upWatchingFloatingIP(t, "--skip-preview")
	clients, public := d.Cluster(t), d.floatingIP(t).Address
	d.requireNodes(t, clients, threeControlPlanes, "batch-1")

	t.Run("the floating IP is never on a node", func(t *testing.T) {
		require.Equal(t, []string{"", d.id(t, portType, "vip")}, portsOf(stays))
	})

	t.Run("the list is the user's and the node subnet", func(t *testing.T) {
		nodes := netip.MustParsePrefix("10.0.0.0/22")
		require.ElementsMatch(t, []netip.Prefix{c.operatorRange(), nodes},
			one(t, c.Listener, d.id(t, listenerType, "talos")).AllowedCIDRs)
	})

	t.Run("a stranger is refused on both ports", func(t *testing.T) { c.requireStrangerShutOut(t, public, public) })

	t.Run("nodes are refused at the public address and use the internal one", func(t *testing.T) {
		c.needsFabric(t, "a way into a node's network")
		fromWorker := dialer(d.machine(t, "batch-1").Namespace().DialContext)
		require.NoError(t, fromWorker.isShutOut(public, kubernetesPort))
		require.NoError(t, fromWorker.reaches(d.floatingIP(t).Fixed, kubernetesPort))
		const etcdPort = 2379
		require.NoError(t, fromWorker.isShutOut(netip.MustParseAddr(d.address(t, "cp-1")), etcdPort))
	})

	t.Run("labels, taints, tags and strict anti-affinity arrive", func(t *testing.T) {
		require.Equal(t, "example.com/tier=batch:NoSchedule", clients.MustKubectl(t, "get", "nodes",
			"-l", "example.com/tier=batch", "-o", `jsonpath={range .items[*].spec.taints[*]}{.key}={.value}:{.effect}{end}`))
		hosts := map[string]bool{}
		for _, node := range threeControlPlanes {
			server := one(t, c.Server, d.id(t, serverType, node))
			require.Equal(t, []string{"team=platform"}, server.Tags)
			hosts[server.Host] = true
		}
		if !realCloud {
			require.Len(t, hosts, 3)
		}
	})

	step(t, "a list that shuts the operator out is suspected", func(t *testing.T) {
		d.SetInput(t, "access", "{kubernetesCidrs: [%[1]s], talosCidrs: [%[1]s]}", nobody)
		d.SetInput(t, "timeouts", "{bootstrap: 20s, node: 20s, endpointCheck: 20s}")
		require.Contains(t, d.Fails(t, "up", "--skip-preview").Errors(), "access.talosCidrs")
		require.NoError(t, fromOperator.isShutOut(public, kubernetesPort))
		require.NoError(t, fromOperator.isShutOut(public, talosPort))
	})

	step(t, "an edit applies although the old list shuts the operator out", func(t *testing.T) {
		// The last two sort one way as addresses, and the other way as text.
		d.SetInput(t, "access", "{kubernetesCidrs: [%[1]s, 192.0.2.96/28, %[2]s], talosCidrs: [%[1]s]}", c.operator, nobody)
		d.SetInput(t, "timeouts", "null")
		require.ElementsMatch(t, []string{"update kubernetes", "update talos"}, cloudChanges(d.Up(t, "--refresh")))
		lab.Eventually(t, patience, "the new list", func() error { return fromOperator.reaches(public, kubernetesPort) })
		d.requireNodes(t, clients, threeControlPlanes, "batch-1")
	})

	step(t, "Octavia's order of the list is no change", func(t *testing.T) {
		d.Preview(t, "--refresh", "--expect-no-changes")
	})
}

// requireStrangerShutOut checks that the operator reaches both APIs, and a stranger neither.
func (c *cloud) requireStrangerShutOut(t *testing.T, kubernetes, talos netip.Addr) {
	c.needsFabric(t, "a host outside the allow-lists")
	for port, address := range map[uint16]netip.Addr{kubernetesPort: kubernetes, talosPort: talos} {
		require.NoError(t, fromOperator.reaches(address, port))
		require.NoError(t, dialer(c.fabric.Stranger.DialContext).isShutOut(address, port))
	}
}

func (d *deployment) testSecretRange(t *testing.T) {
	const ruleType = "openstack:networking/secGroupRule:SecGroupRule"
	sum := sha256.Sum256([]byte(d.cloud.operatorRange().String()))
	plain := fmt.Sprintf("talos-from-%x", sum[:5])
	rule := d.id(t, ruleType, plain)

	d.SetInput(t, "access.talosCidrs", "[{fn::secret: %q}]", d.cloud.operator)
	for _, change := range cloudChanges(d.Up(t)) {
		require.Contains(t, change, "update")
	}
	require.Contains(t, slices.Collect(maps.Values(d.ids(t, ruleType))), rule)
	require.False(t, bytes.Contains(d.Export(t), []byte(plain)), "the state has the old name")
}
