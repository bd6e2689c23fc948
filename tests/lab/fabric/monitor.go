package fabric

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// HealthCheck says how a pool's members are watched. With a zero Interval there is no check, and all are healthy.
type HealthCheck struct {
	Interval, Timeout time.Duration
	// Rise and Fall are how many results in a row it takes to become healthy and unhealthy.
	Rise, Fall int
	// StartHealthy trusts a new member until its first failed check, as HAProxy does.
	StartHealthy bool
	// Port is checked instead of the member's own, if set.
	Port uint16
	// Probe, if set, must also succeed on the open connection: an HTTPS request, for instance.
	Probe func(conn net.Conn) error
}

// Monitor follows the health of a pool's members, from one namespace.
type Monitor struct {
	ns *Namespace

	mu      sync.Mutex
	check   HealthCheck
	members map[netip.AddrPort]*health
}

type health struct {
	healthy, watched, checked bool
	// contrary counts the latest results in a row that disagree with healthy.
	contrary int
	stop     context.CancelFunc
}

// NewMonitor returns a monitor with no members. A [Balancer] has its own; this one suits a balancer made of NAT rules.
func NewMonitor(ns *Namespace) *Monitor {
	return &Monitor{ns: ns, members: map[netip.AddrPort]*health{}}
}

// Set replaces the members and the check. Members that stay keep their health, so it can be called at every poll.
func (m *Monitor) Set(members []netip.AddrPort, check HealthCheck) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.check = check
	for member, state := range m.members {
		if !slices.Contains(members, member) {
			state.stop()
			delete(m.members, member)
		}
	}
	for _, member := range members {
		if m.members[member] == nil {
			m.members[member] = &health{stop: func() {}}
		}
		state := m.members[member]
		switch {
		case check.Interval == 0:
			state.stop()
			*state = health{healthy: true, stop: func() {}}
		case !state.watched:
			ctx, stop := context.WithCancel(context.Background())
			*state = health{healthy: check.StartHealthy, watched: true, stop: stop}
			go m.watch(ctx, member, state)
		}
	}
}

// Healthy returns the members that pass their check, in order of address.
func (m *Monitor) Healthy() []netip.AddrPort {
	m.mu.Lock()
	defer m.mu.Unlock()
	var healthy []netip.AddrPort
	for member, state := range m.members {
		if state.healthy {
			healthy = append(healthy, member)
		}
	}
	slices.SortFunc(healthy, netip.AddrPort.Compare)
	return healthy
}

// Close stops all checks.
func (m *Monitor) Close() { m.Set(nil, HealthCheck{}) }

func (m *Monitor) watch(ctx context.Context, member netip.AddrPort, state *health) {
	for ctx.Err() == nil {
		m.mu.Lock()
		check := m.check
		m.mu.Unlock()
		next := time.After(check.Interval)
		passed := m.probe(ctx, member, check) == nil
		m.mu.Lock()
		if ctx.Err() == nil {
			state.record(passed, check)
		}
		m.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-next:
		}
	}
}

func (h *health) record(passed bool, check HealthCheck) {
	needed := check.Rise
	if h.healthy {
		needed = check.Fall
		if !h.checked {
			needed = 1
		}
	}
	h.checked = true
	h.contrary++
	if passed == h.healthy || h.contrary >= needed {
		h.healthy, h.contrary = passed, 0
	}
}

func (m *Monitor) probe(ctx context.Context, member netip.AddrPort, check HealthCheck) error {
	if check.Port != 0 {
		member = netip.AddrPortFrom(member.Addr(), check.Port)
	}
	deadline := time.Now().Add(check.Timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	conn, err := m.ns.DialContext(ctx, "tcp", member.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	if check.Probe == nil {
		return nil
	}
	if err := conn.SetDeadline(deadline); err != nil {
		return err
	}
	return check.Probe(conn)
}
