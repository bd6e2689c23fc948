// Package talosclient dials the Talos API. Unlike machinery's client, it tells a machine in maintenance mode or of
// another cluster from a silent one, and gets past the dead members of a balancer.
package talosclient

import (
	"fmt"
	"net/netip"
	"sync"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/state"
	cosiclient "github.com/cosi-project/runtime/pkg/state/protobuf/client"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	timeapi "github.com/siderolabs/talos/pkg/machinery/api/time"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Config says how to reach a cluster's nodes.
type Config struct {
	Authorities pki.Authorities
	// Replaced are Talos authorities that some nodes still use.
	Replaced []pki.KeyPair
	// Hosts lead to control planes, which proxy to the other nodes. A host may be a balancer.
	Hosts []string
	// Direct dials every node at its own address, and not through Hosts.
	Direct bool
}

// Client calls the Talos API of a cluster's nodes. It connects when first used and again after a
// failure, and is safe for concurrent use.
type Client struct {
	config Config
	port   int

	mu     sync.Mutex
	routes map[routeKey]*route
}

// routeKey has no address for the route through Config.Hosts.
type routeKey struct {
	address     netip.Addr
	maintenance bool
}

// API is the Talos API of one node.
type API struct {
	machineapi.MachineServiceClient
	Time timeapi.TimeServiceClient
	COSI state.State
}

// New returns a client, without dialling.
func New(config Config) (*Client, error) {
	if _, err := config.Authorities.Talos.Pool(); err != nil {
		return nil, fmt.Errorf("reading the Talos CA: %w", err)
	}
	return &Client{config: config, port: plan.TalosPort, routes: map[routeKey]*route{}}, nil
}

// Node returns the API of a node that holds this cluster's secrets. Where machines are dialled
// directly, a call to any other fails with [ErrMaintenance] or [ErrForeign] before it is sent.
func (t *Client) Node(address netip.Addr) API {
	if t.config.Direct {
		return newAPI(channel{route: t.route(routeKey{address: address})})
	}
	return newAPI(channel{route: t.route(routeKey{}), node: address.String()})
}

// Maintenance returns the API of a machine in maintenance mode, dialled directly. A call to any
// other fails with [ErrConfigured] or [ErrForeign] before it is sent.
func (t *Client) Maintenance(address netip.Addr) API {
	return newAPI(channel{route: t.route(routeKey{address: address, maintenance: true})})
}

// Close releases the connections.
func (t *Client) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.routes {
		r.close()
	}
}

func (t *Client) route(key routeKey) *route {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.routes[key] == nil {
		d := dialer{trust: append(pki.Trust{t.config.Authorities.Talos}, t.config.Replaced...), port: t.port, maintenance: key.maintenance}
		if key.address.IsValid() {
			d.hosts = []string{key.address.String()}
		} else {
			// Each further try at a balancer may meet another of its members.
			for range triesPerHost {
				d.hosts = append(d.hosts, t.config.Hosts...)
			}
		}
		t.routes[key] = &route{dial: d.dial}
	}
	return t.routes[key]
}

func newAPI(c channel) API {
	return API{
		MachineServiceClient: machineapi.NewMachineServiceClient(c),
		Time:                 timeapi.NewTimeServiceClient(c),
		COSI:                 state.WrapCore(cosiclient.NewAdapter(cosiapi.NewStateClient(c))),
	}
}

// Unanswered reports whether a call failed for want of an answer, and not because of one.
func Unanswered(err error) bool {
	answer, answered := status.FromError(err)
	code := answer.Code()
	return !answered || code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled
}
