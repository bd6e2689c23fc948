package octavia_test

import (
	"errors"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func (d *deployment) publicAddress(t *testing.T, node string) netip.Addr {
	return one(t, d.cloud.FloatingIP, d.id(t, floatingIPType, node+"-floating-ip")).Address
}

func testVIP(t *testing.T, c *cloud) {
	d := c.example(t, "openstack-vip")
	d.Up(t, "--skip-preview")
	clients, public := d.Cluster(t), d.floatingIP(t)
	d.requireNodes(t, clients, threeControlPlanes, "general-1")

	t.Run("the VIP has a port of its own and is a pair of each control plane", func(t *testing.T) {
		d.requireFloatingIPOnVIP(t)
		require.Empty(t, d.port(t, "vip").DeviceID)
		require.Empty(t, d.ids(t, listenerType))
		require.Empty(t, d.port(t, "general-1-port").AddressPairs)
		var talosHosts []netip.Addr
		for _, node := range threeControlPlanes {
			port := d.port(t, node+"-port")
			require.True(t, port.PortSecurity)
			require.Len(t, port.AddressPairs, 1)
			require.Equal(t, netip.PrefixFrom(public.Fixed, 32), port.AddressPairs[0].Range.Prefix)
			talosHosts = append(talosHosts, d.publicAddress(t, node))
		}
		requireServers(t, clients, public.Address, talosHosts...)
	})

	t.Run("a stranger is refused on both ports", func(t *testing.T) {
		c.requireStrangerShutOut(t, public.Address, d.publicAddress(t, "cp-2"))
	})

	t.Run("refresh and up change nothing", func(t *testing.T) { d.Preview(t, "--refresh", "--expect-no-changes") })

	t.Run("the floating IP follows the VIP to another node", func(t *testing.T) {
		c.needsFabric(t, "the machines' journals")
		holder := slices.IndexFunc(threeControlPlanes, func(node string) bool { return d.holdsVIP(t, node) })
		require.GreaterOrEqual(t, holder, 0)
		survivor := d.address(t, threeControlPlanes[(holder+1)%3])
		// A shutdown gives the VIP up at once; after a power cut the others would wait a minute for its lease.
		clients.MustTalosctl(t, "-n", d.address(t, threeControlPlanes[holder]), "shutdown", "--force", "--wait=false")
		lab.Eventually(t, patience, "the holder to power off", func() error {
			if d.machine(t, threeControlPlanes[holder]).Running() {
				return errors.New("it is running")
			}
			return nil
		})
		requireSteady(t, clients, survivor, "moved")
	})
}

func (d *deployment) holdsVIP(t *testing.T, node string) (holds bool) {
	journal, err := d.machine(t, node).Journal()
	require.NoError(t, err)
	for _, event := range journal {
		holds = event.Kind == machine.VIPAcquired || holds && event.Kind != machine.VIPReleased
	}
	return holds
}

func testDirect(t *testing.T, c *cloud) {
	d := c.smallAfterFaults(t, func(d *deployment) {
		d.SetInput(t, "endpoint", "{bootstrapVia: direct}")
		d.SetInput(t, "openstack.mtu", "1400")
		d.SetInput(t, "openstack.configDrive", "true")
		d.SetInput(t, "network.nodeCidrs", "[10.0.0.0/24, 'fd60::/64']")
		if !realCloud {
			charts.Serve(t, lab.New(t))
			d.SetInput(t, "addons", "{cloudController: true, csi: true}")
		}
	})
	d.Up(t, stack.Verbose()...)
	clients, public, own := d.Cluster(t), d.floatingIP(t).Address, d.publicAddress(t, "cp-1")
	d.requireNodes(t, clients, []string{"cp-1"})

	t.Run("Talos is on the node's own address and Kubernetes on the load balancer's", func(t *testing.T) {
		requireServers(t, clients, public, own)
		require.NoError(t, fromOperator.isShutOut(own, kubernetesPort))
		require.NoError(t, fromOperator.isShutOut(public, talosPort))
	})

	t.Run("a stranger is refused on both ports", func(t *testing.T) { c.requireStrangerShutOut(t, public, own) })

	t.Run("the node and its kubelet have both families", func(t *testing.T) {
		addresses := d.addresses(t, "cp-1")
		require.Len(t, addresses, 2)
		require.Equal(t, addresses[0].String()+" "+addresses[1].String(), clients.MustKubectl(t,
			"get", "nodes", "-o", `jsonpath={.items[0].status.addresses[?(@.type=="InternalIP")].address}`))
	})

	t.Run("a balancer that works keeps its provider", func(t *testing.T) {
		balancer := d.id(t, balancerType, "balancer")
		d.SetInput(t, "endpoint.octaviaProvider", "ovn")
		defer d.SetInput(t, "endpoint.octaviaProvider", "null")
		require.Contains(t, d.Fails(t, "up", "--skip-preview").Errors(), "endpoint.octaviaProvider: it cannot change")
		require.Equal(t, balancer, d.id(t, balancerType, "balancer"))
		clients.MustKubectl(t, "get", "nodes")
	})

	t.Run("no secret is in the errors or the verbose logs", func(t *testing.T) { d.RequireNoLeaks(t) })

	t.Run("the node has the network's MTU", func(t *testing.T) {
		require.Contains(t, clients.MustTalosctl(t, "-n", d.address(t, "cp-1"), "get", "link", "eth0", "-o", "yaml"), "mtu: 1400")
	})

	t.Run("a destroy names the load balancer of a Service", func(t *testing.T) { d.testLeftovers(t, clients) })
}

// testPrivate has a cluster without a floating IP, on the user's subnet and with the user's TalosImage.
func testPrivate(t *testing.T, c *cloud) {
	c.needsFabric(t, "a VPN into the project")
	const extension = "siderolabs/iscsi-tools"
	cidr, vip := netip.MustParsePrefix("10.40.0.0/24"), netip.MustParseAddr("10.40.0.10")
	c.fabric.OpenVPN(cidr)
	network := c.newNetwork(t, cidr)
	attach := c.newRouter(t, network)

	d := c.example(t, "openstack-private")
	d.Pulumi(t, "config", "set", "subnetId", network.subnetID)
	d.SetInput(t, "controlPlanes.0.count", "1")
	d.SetInput(t, "workers", "null")
	d.Set(t, "resources.image", "{type: hatalos:TalosImage, properties: {talosVersion: 1.12.6, extensions: [%s]}}", extension)
	d.SetInput(t, "openstack.image", "'${image.imageId}'")
	d.SetInput(t, "openstack.externalNetwork", "public")
	d.SetInput(t, "endpoint", "null")

	step(t, "a floating IP is refused on a subnet without a router", func(t *testing.T) {
		require.Contains(t, d.Fails(t, "preview").Errors(), "has no router to the external network public")
		attach()
		d.Preview(t)
	})

	d.SetInput(t, "openstack.externalNetwork", "null")
	d.SetInput(t, "endpoint", "{public: false, vip: %s}", vip)
	d.Up(t, "--skip-preview")
	clients := d.Cluster(t)
	d.requireNodes(t, clients, []string{"cp-1"})
	requireServers(t, clients, vip, vip)
	require.Empty(t, d.ids(t, floatingIPType))
	require.Equal(t, network.subnetID, d.port(t, "cp-1-port").FixedIPs[0].SubnetID)
	require.NotContains(t, clients.MustTalosctl(t, "-n", d.address(t, "cp-1"), "get", "extensions"), machine.EmptySchematic)
	c.requireStrangerShutOut(t, vip, vip)
}
