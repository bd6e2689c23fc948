package octavia_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

var threeControlPlanes = []string{"cp-1", "cp-2", "cp-3"}

// sighting is a stay of the floating IP on one port, as Neutron reported it.
type sighting struct {
	portID      string
	first, last time.Time
}

// upWatchingFloatingIP runs `pulumi up`, and returns where the endpoint's floating IP was meanwhile. It asks Neutron
// whenever the engine has begun or finished a change to an association, and every ten seconds besides.
func (d *deployment) upWatchingFloatingIP(t *testing.T, flags ...string) (stack.Result, []sighting) {
	t.Helper()
	id := d.ids(t, floatingIPType)["floating-ip"]
	run := d.Start(t, append([]string{"up"}, flags...)...)
	var stays []sighting
	seen := 0
	for finished := false; !finished; time.Sleep(100 * time.Millisecond) {
		finished = run.Finished()
		news := run.Events()[seen:]
		seen += len(news)
		due := finished || len(stays) == 0 || time.Since(stays[len(stays)-1].last) > 10*time.Second
		for _, event := range news {
			if e := event.ResOutputsEvent; e != nil && !e.Planning && e.Metadata.Type == floatingIPType {
				id = e.Metadata.New.ID
			}
		}
		if id == "" || !due && !news.Started(associationType) && !news.Completed(associationType) {
			continue
		}
		asked := time.Now()
		port := one(t, d.cloud.FloatingIP, id).PortID
		if len(stays) == 0 || stays[len(stays)-1].portID != port {
			stays = append(stays, sighting{portID: port, first: time.Now()})
		}
		stays[len(stays)-1].last = asked
	}
	result := run.Wait(t)
	require.NoError(t, result.Err, result.Output)
	return result, stays
}

func portsOf(stays []sighting) []string {
	var ports []string
	for _, stay := range stays {
		ports = append(ports, stay.portID)
	}
	return ports
}

func testHandover(t *testing.T, c *cloud) {
	d := c.example(t, "openstack-octavia")
	_, stays := d.upWatchingFloatingIP(t, stack.Verbose()...)
	clients, public := d.Cluster(t), d.floatingIP(t).Address
	d.requireNodes(t, clients, threeControlPlanes, "general-1", "general-2")

	t.Run("the floating IP goes to the first node and then to the load balancer", func(t *testing.T) {
		require.Equal(t, []string{"", d.id(t, portType, "cp-1-port"), d.id(t, portType, "vip")}, portsOf(stays))
		require.Len(t, d.ids(t, floatingIPType), 1, "no node has a public address of its own")
	})

	t.Run("the first node is bootstrapped while it has the floating IP", func(t *testing.T) {
		c.needsFabric(t, "the machines' journals")
		bootstraps := d.bootstraps(t)
		require.Len(t, bootstraps, 1)
		require.Len(t, stays, 3)
		require.WithinRange(t, bootstraps["cp-1"], stays[0].last, stays[2].first)
	})

	t.Run("each API has its own listener, pool and TCP monitor", func(t *testing.T) {
		for name, port := range map[string]uint16{"kubernetes": kubernetesPort, "talos": talosPort} {
			listener := one(t, c.Listener, d.id(t, listenerType, name))
			require.Equal(t, port, listener.Port)
			require.GreaterOrEqual(t, min(listener.ClientTimeout, listener.MemberTimeout), int(time.Hour.Milliseconds()))
			require.Equal(t, d.memberAddresses(t, port, threeControlPlanes...), d.members(t, name))
			monitors := one(t, c.Monitors, listener.PoolID)
			require.Len(t, monitors, 1)
			require.Equal(t, "TCP", monitors[0].Type)
		}
	})

	t.Run("30 of 30 calls succeed through the floating IP", func(t *testing.T) {
		requireServers(t, clients, public, public)
		nodes := []string{d.address(t, "cp-1"), d.address(t, "cp-3"), d.address(t, "general-1"), d.address(t, "cp-2")}
		for i := range 30 {
			require.Contains(t, clients.MustTalosctl(t, "-n", nodes[i%len(nodes)], "version", "--short"), "Server:")
			require.Equal(t, "ok", clients.MustKubectl(t, "get", "--raw", "/readyz"))
		}
	})

	t.Run("refresh and up change nothing", func(t *testing.T) {
		d.Refresh(t)
		d.RequireNoChanges(t)
		d.requireFloatingIPOnVIP(t)
	})

	t.Run("recorded stacks keep what they have", func(t *testing.T) { d.checkRecordings(t, "openstack-octavia") })

	t.Run("no secret is in the logs or the plain state", func(t *testing.T) { d.RequireNoLeaks(t) })

	t.Run("the API survives the loss of any one control plane", func(t *testing.T) {
		for i, victim := range threeControlPlanes {
			survivor := d.address(t, threeControlPlanes[(i+1)%3])
			c.power(t, d.id(t, serverType, victim), false)
			requireSteady(t, clients, survivor, "without-"+victim)
			if i == len(threeControlPlanes)-1 {
				break // It stays off, which destroy must not mind.
			}
			c.power(t, d.id(t, serverType, victim), true)
			returning := d.address(t, victim)
			lab.Eventually(t, patience, victim+" to be back in etcd", func() error {
				_, err := clients.TalosctlWithin(10*time.Second, "-n", returning, "etcd", "members")
				return err
			})
		}
	})
}

// requireSteady waits until writes to Kubernetes and calls to Talos succeed more often in a row than there are members.
func requireSteady(t *testing.T, clients *lab.Cluster, node, name string) {
	t.Helper()
	writes := 0
	lab.Eventually(t, 3*time.Minute, "both APIs to answer steadily "+name, func() error {
		for range 4 {
			writes++
			if _, err := clients.Kubectl("create", "configmap", fmt.Sprintf("%s-%d", name, writes)); err != nil {
				return err
			}
			if _, err := clients.TalosctlWithin(10*time.Second, "-n", node, "version"); err != nil {
				return err
			}
		}
		return nil
	})
}

// members returns what Octavia has in an API's pool, sorted.
func (d *deployment) members(t *testing.T, apiName string) []netip.AddrPort {
	var addresses []netip.AddrPort
	for _, member := range one(t, d.cloud.Members, d.id(t, poolType, apiName)) {
		addresses = append(addresses, netip.AddrPortFrom(member.Address, member.Port))
	}
	return slices.SortedFunc(slices.Values(addresses), netip.AddrPort.Compare)
}

// memberAddresses returns what members should return.
func (d *deployment) memberAddresses(t *testing.T, port uint16, nodes ...string) []netip.AddrPort {
	var addresses []netip.AddrPort
	for _, node := range nodes {
		addresses = append(addresses, netip.AddrPortFrom(netip.MustParseAddr(d.address(t, node)), port))
	}
	return slices.SortedFunc(slices.Values(addresses), netip.AddrPort.Compare)
}
