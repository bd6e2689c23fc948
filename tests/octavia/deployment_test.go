package octavia_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const (
	kubernetesPort = 6443
	talosPort      = 50000
)

// The types of resources that the tests look for.
const (
	serverType      = "openstack:compute/instance:Instance"
	portType        = "openstack:networking/port:Port"
	floatingIPType  = "openstack:networking/floatingIp:FloatingIp"
	associationType = "openstack:networking/floatingIpAssociate:FloatingIpAssociate"
	listenerType    = "openstack:loadbalancer/listener:Listener"
	memberType      = "openstack:loadbalancer/member:Member"
	poolType        = "openstack:loadbalancer/pool:Pool"
)

// deployment is a stack on the cloud. Its state tells which of the cloud's objects are its own; what is true of them
// is asked of the cloud.
type deployment struct {
	*stack.Stack

	cloud *cloud
}

// adopt points a stack at the cloud, and destroys it when the test ends.
func (c *cloud) adopt(t *testing.T, s *stack.Stack) *deployment {
	s.Env = append(s.Env, c.env...)
	t.Cleanup(func() { s.Destroy(t) })
	return &deployment{Stack: s, cloud: c}
}

// example returns an example under the test's name, since the tests share a project. On a real cloud, the names and the
// allow-lists become that cloud's.
func (c *cloud) example(t *testing.T, name string) *deployment {
	s := stack.FromExample(t, lab.New(t), name)
	if realCloud {
		program, err := os.ReadFile(filepath.Join(s.Dir, "Pulumi.yaml"))
		require.NoError(t, err)
		s.WriteFile(t, "Pulumi.yaml", strings.NewReplacer(
			"externalNetwork: public", "externalNetwork: "+strconv.Quote(c.externalNetwork),
			"m1.medium", strconv.Quote(c.flavor),
			"198.51.100.0/24", c.operator,
			"198.51.100.7", c.operator,
			"antiAffinity: strict", "antiAffinity: soft", // DevStack has one hypervisor.
		).Replace(string(program)))
	}
	s.SetInput(t, "clusterName", "%s", clusterName(t))
	return c.adopt(t, s)
}

func clusterName(t *testing.T) string { return strings.ToLower(path.Base(t.Name())) }

// small returns the first example cut down to one control plane.
func (c *cloud) small(t *testing.T) *deployment {
	d := c.example(t, "openstack-octavia")
	d.SetInput(t, "controlPlanes.0.count", "1")
	d.SetInput(t, "workers", "null")
	return d
}

// ids returns the ids of the stack's resources of a type, by the part of their names after the last dot.
func (d *deployment) ids(t *testing.T, resourceType string) map[string]string {
	ids := map[string]string{}
	for _, resource := range d.Resources(t) {
		if name := resource.URN.Name(); string(resource.Type) == resourceType {
			ids[name[strings.LastIndex(name, ".")+1:]] = resource.ID.String()
		}
	}
	return ids
}

func (d *deployment) id(t *testing.T, resourceType, name string) string {
	t.Helper()
	ids := d.ids(t, resourceType)
	require.Contains(t, ids, name, resourceType)
	return ids[name]
}

func (d *deployment) port(t *testing.T, name string) api.Port {
	t.Helper()
	return one(t, d.cloud.Port, d.id(t, portType, name))
}

// address returns the private IPv4 address of a node, such as cp-1.
func (d *deployment) address(t *testing.T, node string) string {
	t.Helper()
	return d.addresses(t, node)[0].String()
}

// addresses returns a node's private addresses, IPv4 first.
func (d *deployment) addresses(t *testing.T, node string) []netip.Addr {
	t.Helper()
	var addresses []netip.Addr
	for _, fixed := range d.port(t, node+"-port").FixedIPs {
		addresses = append(addresses, fixed.Address)
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}

// floatingIP returns the endpoint's.
func (d *deployment) floatingIP(t *testing.T) api.FloatingIP {
	t.Helper()
	return one(t, d.cloud.FloatingIP, d.id(t, floatingIPType, "floating-ip"))
}

func (d *deployment) requireFloatingIPOnVIP(t *testing.T) {
	t.Helper()
	require.Equal(t, d.id(t, portType, "vip"), d.floatingIP(t).PortID, "the floating IP's port")
}

func (d *deployment) machine(t *testing.T, node string) *fabric.Machine {
	t.Helper()
	return d.cloud.fabric.Machine(d.id(t, serverType, node))
}

// bootstraps returns when each node that was ever bootstrapped was so.
func (d *deployment) bootstraps(t *testing.T) map[string]time.Time {
	times := map[string]time.Time{}
	for node := range d.ids(t, serverType) {
		journal, err := d.machine(t, node).Journal()
		require.NoError(t, err)
		for _, event := range journal {
			if event.Kind == machine.Bootstrapped {
				require.NotContains(t, times, node, "bootstrapped twice")
				times[node] = event.Time
			}
		}
	}
	return times
}

// requireNodes checks the Kubernetes nodes and etcd's members. Nodes are named as in cp-1.
func (d *deployment) requireNodes(t *testing.T, clients *lab.Cluster, controlPlanes []string, workers ...string) {
	t.Helper()
	servers, hostnames := all(t, d.cloud.Servers), []string{}
	for _, node := range append(append([]string{}, controlPlanes...), workers...) {
		for _, server := range servers {
			if server.ID == d.id(t, serverType, node) {
				hostnames = append(hostnames, server.Name)
			}
		}
	}
	require.Len(t, hostnames, len(controlPlanes)+len(workers))
	require.ElementsMatch(t, hostnames, clients.NodeNames(t))
	require.ElementsMatch(t, hostnames[:len(controlPlanes)], clients.EtcdMembers(t, d.address(t, controlPlanes[0])))
}

// requireServers checks where the kubeconfig and the talosconfig point.
func requireServers(t *testing.T, clients *lab.Cluster, kubernetes netip.Addr, talos ...netip.Addr) {
	t.Helper()
	require.Equal(t, kubernetesURL(kubernetes),
		clients.MustKubectl(t, "config", "view", "-o", "jsonpath={.clusters[0].cluster.server}"))
	var info struct {
		Endpoints []netip.Addr `json:"endpoints"`
	}
	require.NoError(t, json.Unmarshal([]byte(clients.MustTalosctl(t, "config", "info", "-o", "json")), &info))
	require.ElementsMatch(t, talos, info.Endpoints)
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

var fromOperator dialer = new(net.Dialer).DialContext

// reaches returns nil if a TCP connection opens within a few seconds.
func (dial dialer) reaches(address netip.Addr, port uint16) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	conn, err := dial(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err != nil {
		return err
	}
	return conn.Close()
}

// isShutOut returns nil if a connection meets silence, as it does at a security group.
func (dial dialer) isShutOut(address netip.Addr, port uint16) error {
	err := dial.reaches(address, port)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return nil
	}
	return fmt.Errorf("%s:%d was not silent: %w", address, port, cmp.Or(err, errors.New("it accepted the connection")))
}

// checkRecordings names the external network, whose id differs from lab to lab.
func (d *deployment) checkRecordings(t *testing.T, example string) {
	d.cloud.needsFabric(t, "the names that the recordings use")
	d.CheckRecordings(t, example, d.cloud.fabric.ExternalNetworkIDs(t))
}
