package octavia_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

const volumeType = "openstack:blockstorage/volume:Volume"

const productionPool = `
- name: db
  count: 1
  size: m1.diskless
  diskGb: 20
  public: true
  dataDisks: [{ sizeGb: 10 }, { name: scratch, sizeGb: 5, deleteWithNode: true }]
`

const furtherPorts = `
- { ports: 9100, sources: [nodes] }
- { ports: 30000-32767, sources: [198.51.100.7], to: workers }
`

// testPools has a cluster behind OVN, whose worker has all that a pool in production asks for.
func testPools(t *testing.T, c *cloud) {
	c.needsFabric(t, "the ovn provider, and listeners on the nodes")
	const exporterPort, nodePort, colleaguesPort = 9100, 30080, 7000
	storage := c.newNetwork(t, netip.MustParsePrefix("10.60.0.0/24"))
	ownGroup := c.newSecurityGroup(t)
	post(t, c.Neutron, "security-group-rules", "security_group_rule", api.Fields{
		"security_group_id": ownGroup, "direction": "ingress", "protocol": "tcp", "port_range_min": colleaguesPort, "port_range_max": colleaguesPort,
	})
	d := c.small(t)
	d.SetInput(t, "endpoint.octaviaProvider", "ovn")
	charts.Serve(t, lab.New(t))
	d.SetInput(t, "addons", "{cloudController: true, csi: true}")
	d.SetInput(t, "workers", productionPool)

	step(t, "it comes up behind OVN, on a flavor without a disk", func(t *testing.T) {
		assert.Contains(t, d.Up(t).Warnings(), "openstack.dnsNameservers: it is not set")
		d.requireNodes(t, d.Cluster(t), []string{"cp-1"}, "db-1")
		assert.Equal(t, "ovn", one(t, c.LoadBalancer, d.id(t, balancerType, "balancer")).Provider)
		public := d.floatingIP(t).Address
		for _, port := range []uint16{kubernetesPort, talosPort} {
			assert.NoError(t, fromOperator.getsAnswer(public, port))
			assert.Error(t, dialer(c.fabric.Stranger.DialContext).getsAnswer(public, port))
		}
		assert.NotContains(t, d.Up(t, "--refresh", "--expect-no-changes").Warnings(), "dnsNameservers")
	})
	volumes := d.ids(t, volumeType)
	requireAttached := func(t *testing.T) {
		require.Len(t, volumes, 2)
		require.Equal(t, volumes, d.ids(t, volumeType))
		for _, id := range volumes {
			attachments := one(t, c.Volume, id).Attachments
			require.Len(t, attachments, 1)
			require.Equal(t, d.id(t, serverType, "db-1"), attachments[0].ServerID)
		}
	}

	t.Run("a second stack of the program is refused before it makes anything", func(t *testing.T) {
		second := c.small(t)
		second.SetInput(t, "clusterName", "pools")
		assert.Contains(t, second.Fails(t, "up", "--skip-preview").Errors(), "clusterName: the project has a node named pools-cp-1 already")
		for _, made := range second.Resources(t) {
			assert.NotContains(t, made.Type, "openstack:networking")
		}
	})

	step(t, "rules and a group of the user's open their ports and no others", func(t *testing.T) {
		worker, public := d.machine(t, "db-1").Namespace(), d.publicAddress(t, "db-1")
		own, fromNode := netip.MustParseAddr(d.address(t, "db-1")), dialer(d.machine(t, "cp-1").Namespace().DialContext)
		for _, port := range []uint16{exporterPort, nodePort, colleaguesPort} {
			listener, err := worker.Listen(netip.AddrPortFrom(own, port))
			require.NoError(t, err)
			defer listener.Close()
		}
		require.NoError(t, fromNode.isShutOut(own, exporterPort))

		d.SetInput(t, "workers.0.securityGroupIds", "[%s]", ownGroup)
		d.SetInput(t, "access.rules", furtherPorts)
		d.Up(t)
		lab.Eventually(t, time.Minute, "the ports to open", func() error {
			return errors.Join(fromNode.reaches(own, exporterPort), fromOperator.reaches(public, nodePort), fromOperator.reaches(public, colleaguesPort))
		})
		assert.NoError(t, fromOperator.isShutOut(public, exporterPort))
		assert.NoError(t, dialer(c.fabric.Stranger.DialContext).isShutOut(public, nodePort))

		d.SetInput(t, "access.rules", "null")
		d.Up(t)
		lab.Eventually(t, time.Minute, "the port to shut", func() error { return fromOperator.isShutOut(public, nodePort) })
	})

	t.Run("volumes go to Cinder's own zone", func(t *testing.T) {
		assert.Equal(t, "storage", d.Cluster(t).MustKubectl(t, "get", "storageclass", "cinder", "-o", "jsonpath={.parameters.availability}"))
	})

	step(t, "a Service behind OVN answers its clients and nobody else", func(t *testing.T) { d.testService(t, d.Cluster(t), "db-1") })

	step(t, "a data disk grows, and does not shrink", func(t *testing.T) {
		requireAttached(t)
		d.SetInput(t, "workers.0.dataDisks.0.sizeGb", "9")
		assert.Contains(t, d.Fails(t, "up").Errors(), "workers[name=db].dataDisks[name=data].sizeGb: it cannot change, because a volume cannot shrink")
		d.SetInput(t, "workers.0.dataDisks.0.sizeGb", "12")
		d.Up(t)
		assert.Equal(t, 12, one(t, c.Volume, volumes["db-1-disk-data"]).SizeGB)
	})

	step(t, "a further network rebuilds the server, which keeps its data disks", func(t *testing.T) {
		d.SetInput(t, "workers.0.networks", "[%s]", storage.id)
		assert.Contains(t, d.Fails(t, "up").Errors(), "openstack subnet set --gateway none "+storage.subnetID)
		require.NoError(t, c.Neutron.Put(t.Context(), "subnets/"+storage.subnetID, api.Fields{"subnet": api.Fields{"gateway_ip": nil}}))
		first := d.id(t, serverType, "db-1")
		assert.Contains(t, d.Up(t).Output, "pools-db-1: for its new networks")
		assert.NotEqual(t, first, d.id(t, serverType, "db-1"))
		requireAttached(t)
		clients := d.Cluster(t)
		d.requireNodes(t, clients, []string{"cp-1"}, "db-1")
		assert.Regexp(t, `10\.60\.0\.\d+/24 +eth1`, clients.MustTalosctl(t, "-n", d.address(t, "db-1"), "get", "addresses"))
		d.Up(t, "--refresh", "--skip-preview", "--expect-no-changes")
	})

	step(t, "a destroy keeps the disk that the program did not give up", func(t *testing.T) {
		d.Destroy(t)
		kept := all(t, c.Volumes)
		require.Len(t, kept, 1)
		assert.Equal(t, volumes["db-1-disk-data"], kept[0].ID)
		remove(t, c.Cinder, "volumes/"+kept[0].ID)
	})
}

// getsAnswer returns nil if a TLS server answers within a few seconds. The lab's OVN accepts any connection, and then
// passes on only what the member's groups admit.
func (dial dialer) getsAnswer(address netip.Addr, port uint16) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	conn, err := dial(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	if err != nil {
		return err
	}
	defer conn.Close()
	return tls.Client(conn, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}}).HandshakeContext(ctx)
}
