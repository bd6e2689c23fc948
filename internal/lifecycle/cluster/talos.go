package cluster

import (
	"crypto/x509"
	"fmt"
	"net/netip"
	"sync"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/state"
	cosiclient "github.com/cosi-project/runtime/pkg/state/protobuf/client"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	timeapi "github.com/siderolabs/talos/pkg/machinery/api/time"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Talos calls the Talos API of a cluster's nodes. It connects when first used and again after a
// failure, and is safe for concurrent use.
type Talos struct {
	access Access
	roots  *x509.CertPool
	port   int

	mu     sync.Mutex
	routes map[routeKey]*route
}

// routeKey has no address for the route through Access.TalosHosts.
type routeKey struct {
	address     netip.Addr
	maintenance bool
}

// Machine is the Talos API of one node.
type Machine struct {
	machineapi.MachineServiceClient
	Time timeapi.TimeServiceClient
	COSI state.State
}

// NewTalos returns a client, without dialling.
func NewTalos(access Access) (*Talos, error) {
	roots, err := access.Authorities.Talos.Pool()
	if err != nil {
		return nil, fmt.Errorf("reading the Talos CA: %w", err)
	}
	return &Talos{access: access, roots: roots, port: plan.TalosPort, routes: map[routeKey]*route{}}, nil
}

// Node returns the API of a node that holds this cluster's secrets. Where machines are dialled
// directly, a call to any other fails with [ErrMaintenance] or [ErrForeign] before it is sent.
func (t *Talos) Node(address netip.Addr) Machine {
	if t.access.Metal {
		return newMachine(channel{route: t.route(routeKey{address: address})})
	}
	return newMachine(channel{route: t.route(routeKey{}), node: address.String()})
}

// Maintenance returns the API of a machine in maintenance mode, dialled directly. A call to any
// other fails with [ErrConfigured] or [ErrForeign] before it is sent.
func (t *Talos) Maintenance(address netip.Addr) Machine {
	return newMachine(channel{route: t.route(routeKey{address: address, maintenance: true})})
}

// Close releases the connections.
func (t *Talos) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.routes {
		r.close()
	}
}

func (t *Talos) route(key routeKey) *route {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.routes[key] == nil {
		d := dialer{authorities: t.access.Authorities, roots: t.roots, port: t.port, maintenance: key.maintenance}
		if key.address.IsValid() {
			d.hosts = []string{key.address.String()}
		} else {
			// Each further try at a balancer may meet another of its members.
			for range triesPerHost {
				d.hosts = append(d.hosts, t.access.TalosHosts...)
			}
		}
		t.routes[key] = &route{dial: d.dial}
	}
	return t.routes[key]
}

func newMachine(c channel) Machine {
	return Machine{
		MachineServiceClient: machineapi.NewMachineServiceClient(c),
		Time:                 timeapi.NewTimeServiceClient(c),
		COSI:                 state.WrapCore(cosiclient.NewAdapter(cosiapi.NewStateClient(c))),
	}
}
