package openstack

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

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
	parts       map[string]balancerParts // by load balancer
}

type balancerParts struct {
	readAt    time.Time
	updatedAt time.Time
	amphorae  []api.Amphora
	listeners []servedListener
}

type servedListener struct {
	api.Listener

	members  []api.Member
	monitors []api.Monitor
}

// balancerRest is how long a load balancer must go unchanged before it is read. Octavia's times are in whole seconds,
// so anything less could miss a change.
const balancerRest = 2 * time.Second

// balancerLag is how far the wire may fall behind a load balancer whose writes follow one another without a rest.
const balancerLag = 8 * time.Second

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
	"/ports":          {ports},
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
	// portPrefix starts the lines of this region's services in the log.
	portPrefix string
	stale      [collections]bool

	balancersRead time.Time
}

func newWatcher(admin *api.Client, writes io.Reader, regionIndex int) *watcher {
	// Each region's services have ten ports, counted from Keystone's.
	w := &watcher{admin: admin, writes: writes, portPrefix: strconv.Itoa(keystonePort/10 + regionIndex)}
	w.parts = map[string]balancerParts{}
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
	for line := range strings.Lines(string(log)) {
		for path, changed := range changedBy {
			if strings.HasPrefix(line, w.portPrefix) && strings.Contains(line, path) {
				for _, c := range changed {
					w.stale[c] = true
				}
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

// readBalancers reads a load balancer's parts mostly once it has come to rest, as each list makes Octavia load all of it.
func (w *watcher) readBalancers(ctx context.Context) (busy bool, err error) {
	if !w.admin.Octavia.Offered() {
		return false, nil
	}
	if time.Since(w.balancersRead) < balancerRest {
		return true, nil
	}
	w.balancersRead = time.Now()
	if w.balancers, err = w.admin.LoadBalancers(ctx); err != nil {
		return false, err
	}
	for _, lb := range w.balancers {
		switch {
		case lb.Status == "PENDING_UPDATE" && time.Since(w.parts[lb.ID].readAt) > balancerLag:
			parts, err := w.readParts(ctx, lb)
			if err != nil {
				return false, err
			}
			parts.updatedAt = time.Time{} // It is read again once it rests.
			w.parts[lb.ID], busy = parts, true
		case lb.Pending() || w.balancersRead.Sub(lb.UpdatedAt()) < balancerRest:
			busy = true
		case w.parts[lb.ID].updatedAt != lb.UpdatedAt():
			parts, err := w.readParts(ctx, lb)
			if err != nil {
				return false, err
			}
			w.parts[lb.ID] = parts
		}
	}
	return busy, nil
}

func (w *watcher) readParts(ctx context.Context, lb api.LoadBalancer) (balancerParts, error) {
	amphorae, amphoraErr := w.admin.Amphorae(ctx, lb.ID)
	listeners, listenerErr := w.admin.Listeners(ctx, lb.ID)
	parts := balancerParts{readAt: time.Now(), updatedAt: lb.UpdatedAt(), amphorae: amphorae}
	err := errors.Join(amphoraErr, listenerErr)
	for _, listener := range listeners {
		served := servedListener{Listener: listener}
		if listener.PoolID != "" {
			var memberErr, monitorErr error
			served.members, memberErr = w.admin.Members(ctx, listener.PoolID)
			served.monitors, monitorErr = w.admin.Monitors(ctx, listener.PoolID)
			err = errors.Join(err, memberErr, monitorErr)
		}
		parts.listeners = append(parts.listeners, served)
	}
	return parts, err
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
