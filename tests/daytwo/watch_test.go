package daytwo

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// watch notes every moment at which two control planes are down. One counts from when it first
// serves until it is out of etcd. Connecting is the kernel's work, so a busy host does not look down.
type watch struct {
	stop func()

	mu         sync.Mutex
	machines   map[string]*lab.MetalMachine
	lastServed map[string]time.Time
	violations []string
}

func startWatch(t *testing.T) *watch {
	w := &watch{machines: map[string]*lab.MetalMachine{}, lastServed: map[string]time.Time{}}
	w.stop = traffic.Repeat(t, 500*time.Millisecond, w.sample)
	return w
}

func (w *watch) add(name string, m *lab.MetalMachine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.machines[name] = m
}

func (w *watch) sample(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var down []string
	for name, m := range w.machines {
		start := time.Now()
		if m.Running() && listens(ctx, m.Address, 6443) && listens(ctx, m.Address, 2380) {
			w.lastServed[name] = start
		} else if served, ok := w.lastServed[name]; ok && !w.leftSince(name, served) {
			down = append(down, name)
		}
	}
	if len(down) > 1 && ctx.Err() == nil {
		w.violations = append(w.violations, fmt.Sprintf("%s: %v", time.Now().Format(time.TimeOnly), down))
	}
}

// leftSince allows for a journal line that is written a moment before the port closes.
func (w *watch) leftSince(name string, served time.Time) bool {
	for owner, m := range w.machines {
		journal, _ := m.Journal() // A machine that is being wiped has none.
		for _, e := range journal {
			left := e.Kind == machine.EtcdLeft && owner == name || e.Kind == machine.EtcdRemoved && e.Detail == name
			if left && e.Time.After(served.Add(-5*time.Second)) {
				return true
			}
		}
	}
	return false
}

func listens(ctx context.Context, address netip.Addr, port uint16) bool {
	conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
	return err == nil && conn.Close() == nil
}

func (w *watch) requireAtMostOneDown(t *testing.T) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	require.NotEmpty(t, w.lastServed)
	require.Empty(t, w.violations, "more than one control plane was down")
}
