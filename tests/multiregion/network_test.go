package multiregion_test

import (
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
)

func (d *deployment) testPlacement(t *testing.T) {
	for _, region := range regions {
		images := all(t, d.cloud.Region(region).Images)
		require.Len(t, images, 1, region)
		var names []string
		for name, n := range d.nodes {
			if n.region == region {
				names = append(names, name)
				assert.Equal(t, images[0].ID, n.server.Image.ID, name)
			}
		}
		assert.ElementsMatch(t, names, strings.Fields(d.clients.MustKubectl(t,
			"get", "nodes", "-l", "topology.kubernetes.io/region="+region, "-o", "jsonpath={.items[*].metadata.name}")))
	}
	assert.Len(t, d.nodes, 6)
	assert.Equal(t, openstack.RegionTwo, d.nodes[appsTwo].region)
}

func (d *deployment) testPorts(t *testing.T) {
	for name, want := range map[string]struct {
		ipv4, ipv6 string
		public     bool
	}{
		firstControlPlane: {"172.16.0.0/21", "fd60:172:16::/64", true},
		webOne:            {"172.16.0.0/21", "fd60:172:16::/64", true},
		appsOne:           {"172.16.8.0/21", "fd60:172:16:1::/64", false},
		appsTwo:           {"172.16.24.0/21", "fd60:172:16:3::/64", false},
	} {
		n := d.nodes[name]
		assert.True(t, netip.MustParsePrefix(want.ipv4).Contains(n.local.ipv4), "%s has %s", name, n.local.ipv4)
		assert.True(t, netip.MustParsePrefix(want.ipv6).Contains(n.local.ipv6), "%s has %s", name, n.local.ipv6)
		assert.Equal(t, want.public, n.public.ipv4.IsValid(), "%s has public IPv4", name)
		assert.True(t, n.public.ipv6.IsValid(), "%s has public IPv6", name)
		assert.False(t, n.local.PortSecurity, name)
		if name == webOne {
			assert.Len(t, n.public.SecurityGroups, 2, "only %s has the ingress's group", name)
		} else {
			assert.Len(t, n.public.SecurityGroups, 1, name)
		}
	}
}

// callerSeenBy returns the address from which a host sees a connection to one of its own.
func callerSeenBy(t *testing.T, host *fabric.Namespace, address netip.Addr, caller node) netip.Addr {
	t.Helper()
	listener, err := host.Listen(netip.AddrPortFrom(address, 0))
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, dial(caller.machine.Namespace(), address, netip.MustParseAddrPort(listener.Addr().String()).Port()), caller.server.Name)
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	return netip.MustParseAddrPort(conn.RemoteAddr().String()).Addr()
}

func (d *deployment) testRoutes(t *testing.T) {
	// The public subnets have no router, and neither has IPv6; a detour by a router would change the source.
	for _, pair := range [][2]string{{appsTwo, webOne}, {webOne, appsTwo}, {appsOne, appsTwo}, {appsOne, webOne}} {
		from, to := d.nodes[pair[0]], d.nodes[pair[1]]
		for i, address := range to.local.addresses() {
			assert.Equal(t, from.local.addresses()[i], callerSeenBy(t, to.machine.Namespace(), address, from), pair)
		}
	}
}

func (d *deployment) testEgress(t *testing.T) {
	var outputs struct {
		Regions []struct {
			Name       string     `json:"name"`
			NATAddress netip.Addr `json:"natAddress"`
		} `json:"regions"`
	}
	d.Outputs(t, &outputs)
	nat := map[string]netip.Addr{}
	for _, region := range outputs.Regions {
		nat[region.Name] = region.NATAddress
	}
	assert.NotEqual(t, nat[openstack.RegionOne], nat[openstack.RegionTwo])
	for name, ipv4 := range map[string]netip.Addr{
		appsOne: nat[openstack.RegionOne], appsTwo: nat[openstack.RegionTwo], webOne: d.nodes[webOne].public.ipv4,
	} {
		n := d.nodes[name]
		assert.Equal(t, ipv4, callerSeenBy(t, d.cloud.Stranger, openstack.StrangerAddress, n), name)
		assert.Equal(t, n.public.ipv6, callerSeenBy(t, d.cloud.Stranger, openstack.StrangerAddress6, n), name)
	}
}

// assertShutOut expects the silence of a security group on both APIs' ports.
func assertShutOut(t *testing.T, from *fabric.Namespace, addresses ...netip.Addr) {
	var dials sync.WaitGroup
	for _, address := range addresses {
		for _, port := range []uint16{kubernetesPort, talosPort} {
			dials.Go(func() {
				err := dial(from, address, port)
				timeout, ok := errors.AsType[net.Error](err)
				assert.True(t, ok && timeout.Timeout(), "port %d of %s was not silent: %v", port, address, err)
			})
		}
	}
	dials.Wait()
}

func (d *deployment) testFirewall(t *testing.T) {
	controlPlane := d.nodes[firstControlPlane].public.addresses()
	for _, address := range controlPlane {
		assert.NoError(t, dial(d.operator, address, kubernetesPort))
		assert.NoError(t, dial(d.operator, address, talosPort))
	}
	assertShutOut(t, d.cloud.Stranger, controlPlane...)
	assertShutOut(t, d.operator, append(d.nodes[webOne].public.addresses(), d.nodes[appsTwo].public.ipv6)...)
}

func (d *deployment) testDualStack(t *testing.T) {
	const addresses = `jsonpath={range .items[*]}{.metadata.name} {.status.addresses[?(@.type=="InternalIP")].address}{"\n"}{end}`
	listed := d.clients.MustKubectl(t, "get", "nodes", "-o", addresses)
	for name, n := range d.nodes {
		assert.Contains(t, listed, name+" "+n.local.ipv4.String()+" "+n.local.ipv6.String()+"\n")
	}
	d.WriteFile(t, "service.yaml",
		"{apiVersion: v1, kind: Service, metadata: {name: both}, spec: {ipFamilyPolicy: RequireDualStack, ports: [{port: 80}]}}")
	assert.Equal(t, "IPv4 IPv6", d.clients.MustKubectl(t, "create", "-f", d.Dir+"/service.yaml", "-o", "jsonpath={.spec.ipFamilies[*]}"))
}

func (d *deployment) testAPIsOverIPv6(t *testing.T) {
	assert.Equal(t, "ok", d.clients.MustKubectl(t, "--server", apiURL(d.nodes[firstControlPlane].public.ipv6), "get", "--raw", "/readyz"))
	assert.Contains(t, d.talosctl(t, appsTwo, "get", "hostname"), appsTwo)
}

func (d *deployment) testOnlyIPv6(t *testing.T) {
	first, later := d.nodes[firstControlPlane].public, d.nodes[laterControlPlane].public
	assert.Equal(t, apiURL(first.ipv6), d.clients.MustKubectl(t, "config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}"))
	assert.Equal(t, "ok", d.clients.MustKubectl(t, "--context", "admin@"+laterControlPlane, "get", "--raw", "/readyz"))
	assert.Equal(t, []string{firstControlPlane, "prod-cp-one-2", laterControlPlane},
		d.clients.EtcdMembers(t, d.nodes[laterControlPlane].local.ipv4.String()))
	assertShutOut(t, d.operator, first.ipv4, later.ipv4)
}
