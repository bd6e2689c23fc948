// Package openstack is the lab's OpenStack: real Keystone, Glance, Placement, Nova, Neutron and Octavia, which have no
// data plane, and a fabric that reads their APIs and makes what they say true on the wire.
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

// Cloud is one region, with the external network "public" and the flavors m1.small and m1.medium.
type Cloud struct {
	// API is a session of the user that Env names.
	API *api.Client
	// Stranger is a host on the internet that has nothing to do with the operator.
	Stranger *fabric.Namespace

	cloudsFile string

	mu     sync.Mutex
	wiring *wiring
}

// Start runs a cloud until the test ends. A process can have one at a time. [Services] must be among the lab's tools.
func Start(t lab.T, l *lab.Lab) *Cloud {
	t.Helper()
	root := filepath.Join(l.Dir, "os")
	logs := strings.TrimSuffix(l.LogPath("openstack-services"), ".log")
	require.NoError(t, os.MkdirAll(logs, 0o755))
	require.NoError(t, os.MkdirAll(root, 0o700))
	require.NoError(t, os.Symlink(logs, filepath.Join(root, "log")))
	stopServices, err := startServices(l.Path(Services), root)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stopServices()) })

	c := &Cloud{cloudsFile: filepath.Join(root, "clouds.yaml")}
	require.NoError(t, os.WriteFile(c.cloudsFile, []byte("clouds:\n"+account(tenant)+account(admin)), 0o600))
	operator := c.login(t, admin)
	c.API = c.login(t, tenant)
	outside, err := newInternet(l.Fabric)
	require.NoError(t, err)
	events, err := os.Create(l.LogPath("openstack-fabric"))
	require.NoError(t, err)
	writes, err := os.Open(filepath.Join(root, "writes.log"))
	require.NoError(t, err)

	c.Stranger = outside.stranger
	c.wiring = &wiring{
		lab: l, admin: operator, internet: outside, log: log.New(events, "", log.Ltime),
		switches: map[string]*fabric.Switch{}, sockets: map[string]*socket{}, routers: map[string]*router{},
		servers: map[string]*server{}, amphorae: map[string]*amphora{}, faults: map[string]machine.Faults{},
		lastSNAT: SNATPool.Addr(),
	}
	// The fabric outlives the test's context, because stacks are destroyed in cleanups.
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { c.follow(ctx, t, newWatcher(operator, writes)) })
	t.Cleanup(func() {
		cancel()
		following.Wait()
		require.NoError(t, c.wiring.close())
		require.NoError(t, writes.Close())
		require.NoError(t, events.Close())
	})
	return c
}

func account(name string) string {
	return fmt.Sprintf(`  %[1]s:
    region_name: RegionOne
    auth:
      auth_url: http://127.0.0.1:15000/v3
      username: %[1]s
      password: oslab
      project_name: %[1]s
      user_domain_id: default
      project_domain_id: default
`, name)
}

func (c *Cloud) login(t lab.T, name string) *api.Client {
	client, err := api.Login(t.Context(), clouds.WithLocations(c.cloudsFile), clouds.WithCloudName(name))
	require.NoError(t, err)
	return client
}

func (c *Cloud) follow(ctx context.Context, t lab.T, cloud *watcher) {
	for {
		changed, err := cloud.refresh(ctx)
		if err != nil {
			c.wiring.log.Printf("will read again: %v", err) // Something was deleted between two lists, say.
		}
		if changed {
			c.mu.Lock()
			err = c.wiring.realise(ctx, &cloud.inventory)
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

// Machine returns the machine of a server, or nil if it has not booted Talos.
func (c *Cloud) Machine(serverID string) *fabric.Machine {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.wiring.servers[serverID]; s != nil {
		return s.machine
	}
	return nil
}

// BootWithFaults imposes faults on the next server of that name. [fabric.Machine.Update] lifts them.
func (c *Cloud) BootWithFaults(serverName string, faults machine.Faults) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wiring.faults[serverName] = faults
}

// OpenVPN routes a tenant's subnet from the operator, untranslated, once it is on a router. Call it before making the
// subnet. Security groups still apply.
func (c *Cloud) OpenVPN(subnet netip.Prefix) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wiring.vpn = append(c.wiring.vpn, subnet)
}
