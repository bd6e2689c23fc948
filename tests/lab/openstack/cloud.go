// Package openstack is the lab's OpenStack: real Keystone, Glance, Placement, Nova, Neutron, Cinder and Octavia, which
// have no data plane, and a fabric that reads their APIs and makes what they say true on the wire.
package openstack

import (
	"context"
	"fmt"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// The entries of the cloud's clouds.yaml.
const (
	// tenant has only the roles member and load-balancer_member.
	tenant = "demo"
	admin  = "admin"
)

// settleTime is the pause between looks at the cloud, and so about how long a change takes to reach the wire.
const settleTime = time.Second

const keystonePort = 15000

// The names in a cloud of two regions. A cloud of one has only the first.
const (
	RegionOne = "RegionOne"
	RegionTwo = "RegionTwo"
	// PublicNetwork is each region's external network. Servers can have ports on it, with IPv4 and IPv6.
	PublicNetwork = "Ext-Net"
	// SharedNetwork is the tenant's network in each region. It has no subnets, and both are on one wire.
	SharedNetwork = "vrack"
)

// Cloud is an OpenStack with the flavors m1.small, m1.medium and m1.diskless.
type Cloud struct {
	// API is a session of the user that Env names, in the first region.
	API *api.Client
	// Stranger is a host on the internet that has nothing to do with the operator.
	Stranger *fabric.Namespace

	cloudsFile string
	sessions   map[string]*api.Client

	mu      sync.Mutex
	outside *outside
	regions []*wiring
}

// Start runs a cloud of one region until the test ends. It has Octavia, Cinder and the external network "public", which is
// IPv4 and only for routers and floating IPs. A process can have one cloud at a time. [Services] must be among the
// lab's tools.
func Start(t lab.T, l *lab.Lab) *Cloud {
	t.Helper()
	return start(t, l, oneRegion)
}

// StartRegions runs a cloud of two regions, each with [PublicNetwork] and [SharedNetwork] and without Octavia. Its
// internet has IPv6 and Talos's discovery service. [RegionalServices] must be among the lab's tools.
func StartRegions(t lab.T, l *lab.Lab) *Cloud {
	t.Helper()
	return start(t, l, twoRegions)
}

func start(t lab.T, l *lab.Lab, services template) *Cloud {
	t.Helper()
	root := filepath.Join(l.Dir, "os")
	logs := strings.TrimSuffix(l.LogPath("openstack-services"), ".log")
	require.NoError(t, os.MkdirAll(logs, 0o755))
	require.NoError(t, os.MkdirAll(root, 0o700))
	require.NoError(t, os.Symlink(logs, filepath.Join(root, "log")))
	stopServices, err := services.start(l.Path(services), root)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stopServices()) })

	c := &Cloud{cloudsFile: filepath.Join(root, "clouds.yaml"), sessions: map[string]*api.Client{}}
	require.NoError(t, os.WriteFile(c.cloudsFile, []byte("clouds:\n"+account(tenant)+account(admin)), 0o600))
	events, err := os.Create(l.LogPath("openstack-fabric"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, events.Close()) })
	c.outside, err = newOutside(l.Fabric, services.regions > 1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.outside.close()) })

	for index, name := range []string{RegionOne, RegionTwo}[:services.regions] {
		c.sessions[name] = c.login(t, tenant, name)
		region := newWiring(l, c.login(t, admin, name), c.outside, log.New(events, name+" ", log.Ltime))
		c.regions = append(c.regions, region)
		c.startFollowing(t, region, index, filepath.Join(root, "writes.log"))
	}
	c.API, c.Stranger = c.sessions[RegionOne], c.outside.stranger
	return c
}

func (c *Cloud) startFollowing(t lab.T, region *wiring, index int, writesLog string) {
	writes, err := os.Open(writesLog)
	require.NoError(t, err)
	// The fabric outlives the test's context, because stacks are destroyed in cleanups.
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { c.follow(ctx, t, region, newWatcher(region.admin, writes, index)) })
	t.Cleanup(func() {
		cancel()
		following.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		require.NoError(t, region.close())
		require.NoError(t, writes.Close())
	})
}

func account(name string) string {
	return fmt.Sprintf(`  %[1]s:
    region_name: RegionOne
    auth:
      auth_url: http://127.0.0.1:%[2]d/v3
      username: %[1]s
      password: oslab
      project_name: %[1]s
      user_domain_id: default
      project_domain_id: default
`, name, keystonePort)
}

func (c *Cloud) login(t lab.T, name, region string) *api.Client {
	client, err := api.Login(t.Context(), clouds.WithLocations(c.cloudsFile), clouds.WithCloudName(name), clouds.WithRegion(region))
	require.NoError(t, err)
	return client
}

func (c *Cloud) follow(ctx context.Context, t lab.T, region *wiring, cloud *watcher) {
	for {
		changed, err := cloud.refresh(ctx)
		if err != nil {
			region.log.Printf("will read again: %v", err) // Something was deleted between two lists, say.
		}
		if changed {
			c.mu.Lock()
			err = region.realise(ctx, &cloud.inventory)
			c.mu.Unlock()
			if err != nil && ctx.Err() == nil {
				t.Errorf("the OpenStack fabric: %v", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(settleTime):
		}
	}
}

// Env returns the variables that point an OpenStack client at the cloud, as an ordinary user.
func (c *Cloud) Env() []string {
	return []string{"OS_CLOUD=" + tenant, "OS_CLIENT_CONFIG_FILE=" + c.cloudsFile}
}

// Region returns a session of the user that Env names, in one of the cloud's regions.
func (c *Cloud) Region(name string) *api.Client { return c.sessions[name] }

// Machine returns the machine of a server, or nil if it has not booted Talos.
func (c *Cloud) Machine(serverID string) *fabric.Machine {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, region := range c.regions {
		if s := region.servers[serverID]; s != nil {
			return s.machine
		}
	}
	return nil
}

// BootWithFaults imposes faults on the next server of that name. [fabric.Machine.Update] lifts them.
func (c *Cloud) BootWithFaults(serverName string, faults machine.Faults) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outside.faults[serverName] = faults
}

// ServeDiscovery gives the internet of a cloud of one region the stand-in's discovery service.
func (c *Cloud) ServeDiscovery(t lab.T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	require.NoError(t, c.outside.serveDiscovery())
}

// OpenVPN routes a tenant's subnet from the operator, untranslated, once it is on a router. Call it before making the
// subnet. Security groups still apply.
func (c *Cloud) OpenVPN(subnet netip.Prefix) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outside.vpn = append(c.outside.vpn, subnet)
}

// ExternalNetworkIDs returns those of the first region, by name.
func (c *Cloud) ExternalNetworkIDs(t lab.T) map[string]string {
	t.Helper()
	networks, err := c.API.Networks(t.Context())
	require.NoError(t, err)
	ids := map[string]string{}
	for _, network := range networks {
		if network.External {
			ids[network.Name] = network.ID
		}
	}
	return ids
}
