package fabric

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const defaultConnectTimeout = 5 * time.Second

// Pool is what one listener of a load balancer passes its connections to.
type Pool struct {
	Members []netip.AddrPort
	Check   HealthCheck
	// FailOpen uses all members while none is healthy. Without it clients see EOF.
	FailOpen bool
	// Retries is how many further members are tried when one does not accept a connection.
	Retries int
	// ConnectTimeout, if set, is how long a member has to accept one.
	ConnectTimeout time.Duration
	// IdleTimeout, if set, closes a connection that has carried nothing for so long.
	IdleTimeout time.Duration
	// Blackhole, if set, picks connections that hang, such as those that a client makes to itself through an NLB.
	Blackhole func(client netip.Addr, member netip.AddrPort) bool
}

// Balancer is one TCP listener that proxies to its members in turn. Members see the balancer's address, not the
// client's. An allow-list is a [Filter] on the port of the balancer's namespace.
type Balancer struct {
	ns       *Namespace
	listener net.Listener
	monitor  *Monitor
	stop     context.CancelFunc

	mu   sync.Mutex
	pool Pool
	turn int
}

// NewBalancer listens in a namespace, with an empty pool.
func NewBalancer(ns *Namespace, address netip.AddrPort) (*Balancer, error) {
	listener, err := ns.Listen(address)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	b := &Balancer{ns: ns, listener: listener, monitor: NewMonitor(ns), stop: stop}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go b.serve(ctx, client)
		}
	}()
	return b, nil
}

// Set replaces the pool. Open connections stay, and so does the health of members, so it can be called at every poll.
func (b *Balancer) Set(pool Pool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	pool.Members = slices.Clone(pool.Members)
	b.pool = pool
	b.monitor.Set(pool.Members, pool.Check)
}

// Healthy returns the members that pass their check.
func (b *Balancer) Healthy() []netip.AddrPort { return b.monitor.Healthy() }

// Close stops listening and ends every connection.
func (b *Balancer) Close() error {
	b.stop()
	b.monitor.Close()
	return b.listener.Close()
}

// candidates returns the members to try for the next connection, in order.
func (b *Balancer) candidates() ([]netip.AddrPort, Pool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	members := b.monitor.Healthy()
	if len(members) == 0 && b.pool.FailOpen {
		members = b.pool.Members
	}
	if len(members) == 0 {
		return nil, b.pool
	}
	first := b.turn % len(members)
	b.turn++
	return slices.Concat(members[first:], members[:first])[:min(len(members), b.pool.Retries+1)], b.pool
}

func (b *Balancer) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	source := netip.MustParseAddrPort(client.RemoteAddr().String()).Addr()
	members, pool := b.candidates()
	for _, member := range members {
		if pool.Blackhole != nil && pool.Blackhole(source, member) {
			_, _ = io.Copy(io.Discard, client)
			return
		}
		dialCtx, cancel := context.WithTimeout(ctx, cmp.Or(pool.ConnectTimeout, defaultConnectTimeout))
		server, err := b.ns.DialContext(dialCtx, "tcp", member.String())
		cancel()
		if err == nil {
			splice(client, server, pool.IdleTimeout)
			return
		}
	}
}

// splice copies both ways until either side is done, and then closes both.
func splice(client, server net.Conn, idleTimeout time.Duration) {
	hangUp := func() { _, _ = client.Close(), server.Close() }
	active := func() {}
	if idleTimeout > 0 {
		idle := time.AfterFunc(idleTimeout, hangUp)
		defer idle.Stop()
		active = func() { idle.Reset(idleTimeout) }
	}
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, io.TeeReader(from, onWrite(active)))
		hangUp()
	}
	go forward(server, client)
	forward(client, server)
}

type onWrite func()

func (notify onWrite) Write(data []byte) (int, error) {
	notify()
	return len(data), nil
}
