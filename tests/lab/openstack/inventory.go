package openstack

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// inventory is what the cloud's APIs said when they were last asked.
type inventory struct {
	networks    []api.Network
	subnets     []api.Subnet
	routers     []api.Router
	ports       []api.Port
	groups      []api.SecurityGroup
	floatingIPs []api.FloatingIP
	servers     []api.Server
	balancers   []api.LoadBalancer
	amphorae    []api.Amphora
	listeners   []api.Listener
	monitors    []api.Monitor
	members     map[string][]api.Member // by pool
}

// collection is a part of the inventory that is read as one.
type collection int

const (
	servers collection = iota
	balancers
	floatingIPs
	routers
	ports
	groups
	subnets
	networks
	collections
)

// changedBy says what a write may change, by a part of its path.
var changedBy = map[string][]collection{
	"/servers":        {servers},
	"/lbaas/":         {balancers},
	"/floatingips":    {floatingIPs},
	"/routers":        {routers, ports},
	"/ports":          {ports, floatingIPs},
	"/security-group": {groups},
	"/subnets":        {subnets},
	"/networks":       {networks, subnets, groups},
}

// watcher keeps an inventory current. A list costs the services much CPU, so it follows their log of writes, and
// reads only what may have changed.
type watcher struct {
	inventory

	admin  *api.Client
	writes io.Reader
	stale  [collections]bool
}

func newWatcher(admin *api.Client, writes io.Reader) *watcher {
	w := &watcher{admin: admin, writes: writes}
	for c := range collections {
		w.stale[c] = true
	}
	return w
}

// refresh reports whether it read anything. What it fails to read stays stale.
func (w *watcher) refresh(ctx context.Context) (bool, error) {
	log, err := io.ReadAll(w.writes)
	if err != nil {
		return false, err
	}
	for path, changed := range changedBy {
		if strings.Contains(string(log), path) {
			for _, c := range changed {
				w.stale[c] = true
			}
		}
	}
	due := slices.Contains(w.stale[:], true)
	for c := range collections {
		if !w.stale[c] {
			continue
		}
		busy, err := w.read(ctx, c)
		if err != nil {
			return false, err
		}
		w.stale[c] = busy
	}
	return due, nil
}

// read reports whether the service is still at work, and will change the collection without a further write.
func (w *watcher) read(ctx context.Context, c collection) (busy bool, err error) {
	switch c {
	case servers:
		w.servers, err = w.admin.ServersOfAllProjects(ctx)
		busy = slices.ContainsFunc(w.servers, func(s api.Server) bool { return s.Status == "BUILD" || s.Task != "" })
	case balancers:
		return w.readBalancers(ctx)
	case floatingIPs:
		w.floatingIPs, err = w.admin.FloatingIPs(ctx)
	case routers:
		w.routers, err = w.admin.Routers(ctx)
	case ports:
		w.ports, err = w.admin.Ports(ctx)
	case groups:
		w.groups, err = w.admin.SecurityGroups(ctx)
	case subnets:
		w.subnets, err = w.admin.Subnets(ctx)
	case networks:
		w.networks, err = w.admin.Networks(ctx)
	}
	return busy, err
}

func (w *watcher) readBalancers(ctx context.Context) (busy bool, err error) {
	if w.balancers, err = w.admin.LoadBalancers(ctx); err != nil {
		return false, err
	}
	busy = slices.ContainsFunc(w.balancers, api.LoadBalancer.Pending)
	if busy && !slices.ContainsFunc(w.balancers, func(lb api.LoadBalancer) bool { return !lb.Pending() }) {
		return true, nil
	}
	var amphoraErr, listenerErr, monitorErr error
	w.amphorae, amphoraErr = w.admin.Amphorae(ctx)
	w.listeners, listenerErr = w.admin.Listeners(ctx)
	w.monitors, monitorErr = w.admin.Monitors(ctx)
	err = errors.Join(amphoraErr, listenerErr, monitorErr)
	w.members = map[string][]api.Member{}
	for _, listener := range w.listeners {
		if listener.PoolID != "" && err == nil {
			w.members[listener.PoolID], err = w.admin.Members(ctx, listener.PoolID)
		}
	}
	return busy, err
}

// byID finds an object. It can be missing for a moment, as the collections are read one after another.
func byID[T interface{ Key() string }](objects []T, id string) (object T, found bool) {
	if i := slices.IndexFunc(objects, func(o T) bool { return o.Key() == id }); i >= 0 {
		return objects[i], true
	}
	return object, false
}

// portsOf returns the ports of a server or a router.
func (inv *inventory) portsOf(deviceID string) []api.Port {
	return slices.DeleteFunc(slices.Clone(inv.ports), func(port api.Port) bool { return port.DeviceID != deviceID })
}
