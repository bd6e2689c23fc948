package multiregion_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const (
	kubernetesPort = 6443
	talosPort      = 50000
	patience       = 4 * time.Minute
)

var regions = []string{openstack.RegionOne, openstack.RegionTwo}

// deployment is the example's stack, and what the cloud said of it after the last update.
type deployment struct {
	*stack.Stack

	cloud    *openstack.Cloud
	operator *fabric.Namespace
	clients  *lab.Cluster
	nodes    map[string]node
}

type node struct {
	region        string
	server        api.Server
	machine       *fabric.Machine
	local, public port
}

// port has an invalid address for a family that it lacks.
type port struct {
	api.Port

	ipv4, ipv6 netip.Addr
}

func (p port) addresses() []netip.Addr { return []netip.Addr{p.ipv4, p.ipv6} }

func (d *deployment) up(t *testing.T, flags ...string) stack.Result {
	result := d.Up(t, flags...)
	d.clients, d.nodes = d.Cluster(t), map[string]node{}
	for _, region := range regions {
		client := d.cloud.Region(region)
		shared, ports := d.network(t, region, openstack.SharedNetwork), all(t, client.Ports)
		for _, server := range all(t, client.Servers) {
			n := node{region: region, server: server, machine: d.cloud.Machine(server.ID)}
			for _, found := range ports {
				switch {
				case found.DeviceID != server.ID:
				case found.NetworkID == shared.ID:
					n.local = portOf(found)
				default:
					n.public = portOf(found)
				}
			}
			d.nodes[server.Name] = n
		}
	}
	return result
}

func portOf(found api.Port) port {
	p := port{Port: found}
	for _, fixed := range found.FixedIPs {
		if fixed.Address.Is4() {
			p.ipv4 = fixed.Address
		} else {
			p.ipv6 = fixed.Address
		}
	}
	return p
}

func (d *deployment) network(t *testing.T, region, name string) api.Network {
	networks := all(t, d.cloud.Region(region).Networks)
	i := slices.IndexFunc(networks, func(n api.Network) bool { return n.Name == name })
	require.GreaterOrEqual(t, i, 0, "%s in %s", name, region)
	return networks[i]
}

// testRecordings names the networks that the example finds, whose ids differ from lab to lab.
func (d *deployment) testRecordings(t *testing.T) {
	ids := stack.Foreign{}
	for _, region := range regions {
		for _, network := range all(t, d.cloud.Region(region).Networks) {
			ids[region+" "+network.Name] = network.ID
		}
	}
	d.CheckRecordings(t, "openstack-multi-region", ids)
}

// talosctl asks a node through the first control plane, which every test leaves running.
func (d *deployment) talosctl(t *testing.T, name string, args ...string) string {
	t.Helper()
	return d.clients.MustTalosctl(t, append([]string{
		"-e", d.nodes[firstControlPlane].public.ipv6.String(), "-n", d.nodes[name].local.ipv4.String(),
	}, args...)...)
}

// contents lists all that the project can see, but for the default security groups, which Neutron makes on first use.
func (d *deployment) contents(t *testing.T) []string {
	var found []string
	for _, region := range regions {
		c := d.cloud.Region(region)
		groups := slices.DeleteFunc(all(t, c.SecurityGroups), func(g api.SecurityGroup) bool { return g.Name == "default" })
		found = slices.Concat(found, keys(groups), keys(all(t, c.Servers)), keys(all(t, c.ServerGroups)), keys(all(t, c.Images)),
			keys(all(t, c.Networks)), keys(all(t, c.Subnets)), keys(all(t, c.Routers)), keys(all(t, c.Ports)))
	}
	return found
}

func all[T any](t *testing.T, list func(context.Context) ([]T, error)) []T {
	t.Helper()
	items, err := list(t.Context())
	require.NoError(t, err)
	return items
}

func keys[T interface{ Key() string }](items []T) []string {
	var found []string
	for _, item := range items {
		found = append(found, fmt.Sprintf("%T %s", item, item.Key()))
	}
	return found
}

// dial opens a TCP connection from a host and closes it, or gives up after a few seconds.
func dial(from *fabric.Namespace, address netip.Addr, port uint16) error {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Second)
	defer cancel()
	conn, err := from.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err != nil {
		return err
	}
	return conn.Close()
}

func apiURL(address netip.Addr) string {
	return "https://" + netip.AddrPortFrom(address, kubernetesPort).String()
}
