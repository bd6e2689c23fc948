package l2vip

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func testYAMLExample(t *testing.T) {
	const addresses layout = "192.168.10"
	l := lab.New(t)
	machines := bootWithStorageNetwork(t, l, addresses)
	s := stack.FromExample(t, l, "l2-vip")
	created := s.Up(t)
	cluster := s.Cluster(t)

	t.Run("kubectl and talosctl work", func(t *testing.T) {
		requireWorkingCluster(t, cluster, addresses)
		cluster.MustTalosctl(t, "-n", addresses.host(11), "health", "--wait-timeout=2m",
			"--control-plane-nodes", strings.Join(addresses.controlPlanes(), ","), "--worker-nodes", addresses.host(21))
		assert.Empty(t, created.Warnings())
		assert.Contains(t, created.Statuses(), "etcd", "long steps show their progress")
	})

	t.Run("recorded stacks keep what they have", func(t *testing.T) { s.CheckRecordings(t, "l2-vip", nil) })

	t.Run("the VIP serves Kubernetes and nothing else", func(t *testing.T) {
		var outputs struct{ Endpoints endpoints }
		s.Outputs(t, &outputs)
		assert.Equal(t, "https://"+addresses.vip()+":6443", outputs.Endpoints.Kubernetes.External)
		assert.Contains(t, cluster.MustKubectl(t, "config", "view"), outputs.Endpoints.Kubernetes.External)
		assert.ElementsMatch(t, addresses.controlPlanes(), outputs.Endpoints.Talos.External)
		talosconfig, err := os.ReadFile(cluster.Talosconfig)
		require.NoError(t, err)
		assert.False(t, strings.Contains(string(talosconfig), addresses.vip()), "talosconfig names the VIP")
		for _, listing := range []string{
			cluster.MustTalosctl(t, "-n", addresses.host(11), "etcd", "members"),
			cluster.MustKubectl(t, "get", "nodes", "-o", "wide"),
		} {
			assert.NotContains(t, listing, addresses.vip())
			assert.NotContains(t, listing, storageNetwork.host(11))
		}
	})

	t.Run("up and refresh change nothing", func(t *testing.T) {
		applied := count(t, machine.ConfigApplied, machines...)
		s.RequireNoChanges(t)
		s.Refresh(t, "--expect-no-changes")
		s.RequireNoChanges(t)
		assert.Equal(t, applied, count(t, machine.ConfigApplied, machines...))
	})

	t.Run("a changed patch reaches every node", func(t *testing.T) {
		reboots := count(t, machine.Reboot, machines...)
		for _, rack := range []string{"a", "b"} {
			s.SetInput(t, "configPatches", "[%q]", "\ufeffmachine:\r\n  nodeLabels:\r\n    example.com/rack: "+rack+"\r\n")
			s.Up(t)
			for _, node := range addresses.nodes() {
				config := cluster.MustTalosctl(t, "-n", node, "get", "machineconfig", "v1alpha1", "-o", "yaml")
				assert.True(t, strings.Contains(config, "example.com/rack: "+rack), "the config of %s has rack %s", node, rack)
			}
		}
		assert.Equal(t, reboots, count(t, machine.Reboot, machines...), "a label needs no reboot")
	})

	t.Run("the API survives the VIP's holder", func(t *testing.T) {
		cluster.MustKubectl(t, "create", "configmap", "witness", "--from-literal=written=before")
		holder := addresses.vipHolder(t, machines)
		require.NoError(t, holder.PowerOff())
		waitForAPI(t, cluster)
		assert.NotEqual(t, holder.Address, addresses.vipHolder(t, machines).Address)
		assert.Equal(t, "before", cluster.MustKubectl(t, "get", "configmap", "witness", "-o", "jsonpath={.data.written}"))
	})

	t.Run("no key material leaks", func(t *testing.T) {
		s.SetInput(t, "endpoint.extraSans", "[api.example.com]")
		s.Preview(t, stack.Verbose()...)
		s.RequireNoLeaks(t)
	})

	t.Run("destroy works with every node dead", func(t *testing.T) {
		for _, m := range machines {
			require.NoError(t, m.PowerOff())
		}
		s.Destroy(t)
	})
}

// storageNetwork is on a second card, which sorts before the right one both by name and by address.
const storageNetwork layout = "10.99.0"

func bootWithStorageNetwork(t *testing.T, l *lab.Lab, addresses layout) []*lab.MetalMachine {
	rack := l.Metal(addresses.subnet())
	storage, err := l.Fabric.NewSwitch("storage")
	require.NoError(t, err)
	var machines []*lab.MetalMachine
	for i, address := range addresses.nodes() {
		m := rack.Add(address, func(hardware *lab.Hardware) {
			hardware.NICs = append(hardware.NICs, fabric.NIC{
				Port: storage.NewPort(), Name: "eno1",
				Addresses: []netip.Prefix{netip.MustParsePrefix(storageNetwork.host(11+i) + "/24")},
			})
		})
		require.NoError(t, m.Start())
		machines = append(machines, m)
	}
	return machines
}

func testGoExample(t *testing.T) {
	const addresses layout = "192.168.20"
	l := lab.New(t)
	rack := l.DualStackMetal(addresses.subnet(), "fd00:20::/64")
	machines := rack.Boot(t, addresses.nodes()...)
	s := stack.FromExample(t, l, "l2-vip-go")

	s.Preview(t)
	require.Zero(t, count(t, machine.ConfigApplied, machines...), "a preview configured a node")

	killed := s.KillUpWhen(t, func(stack.Events) bool { return count(t, machine.Bootstrapped, machines...) > 0 })
	require.False(t, killed.Completed("hatalos:index:Rollout"))
	t.Logf("killed after the bootstrap call; Pulumi had recorded it: %t", killed.Completed("hatalos:index:Bootstrap"))
	s.Up(t)
	assert.Equal(t, 1, count(t, machine.Bootstrapped, machines...))
	cluster := s.Cluster(t)
	requireWorkingCluster(t, cluster, addresses)
	assert.Contains(t, cluster.MustKubectl(t, "config", "view"), "server: https://[fd00:20::a]:6443")
	var nodes [][2]string
	for _, m := range machines {
		nodes = append(nodes, [2]string{m.Address.String(), rack.IPv6(m.Address).String()})
	}
	checkDualStack(t, cluster, 3, nodes)

	s.RequireNoChanges(t)
	s.RequireNoLeaks(t)
	assert.Contains(t, s.Fails(t, "destroy", "--skip-preview").Errors(), "this stack has the only keys")
}
