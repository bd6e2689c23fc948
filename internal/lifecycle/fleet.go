package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// parallelCalls bounds how many nodes are read, or briefly written, at once.
	parallelCalls = 32
	// namesShown bounds a list of nodes in a message.
	namesShown = 5
)

// fleet is what Bootstrap and Rollout share: the way to the wanted nodes, and to the user.
type fleet struct {
	author   Author
	access   cluster.Access
	nodes    []cluster.Node
	timeout  time.Duration
	talos    *cluster.Talos
	reporter cluster.Reporter
	warned   sync.Map
	looks    *rate.Limiter
	// dropsExtensions says that the program has stopped naming extensions, so machines do not keep those that they run.
	dropsExtensions bool
	// vipMoved is when a node was last seen to have lost a VIP.
	vipMoved atomic.Pointer[time.Time]
}

func newFleet(access cluster.Access, nodes []cluster.Node, timeout cluster.Duration, reporter cluster.Reporter) (*fleet, error) {
	talos, err := cluster.NewTalos(access)
	if err != nil {
		return nil, err
	}
	return &fleet{access: access, nodes: nodes, timeout: time.Duration(timeout), talos: talos, reporter: reporter, looks: diagnose.NewLooks()}, nil
}

// goal describes a wait on some machines, which needs the links of the chain up to a given one.
func (f *fleet) goal(upto diagnose.Link, what string, concerned ...*machine) diagnose.Goal {
	goal := diagnose.Goal{What: what, Timeout: f.timeout, Access: f.access, Nodes: f.nodes, Upto: upto, Reporter: f.reporter, Looks: f.looks}
	for _, m := range concerned {
		goal.Concerned = append(goal.Concerned, m.Node)
	}
	return goal
}

// warn says each thing once a run.
func (f *fleet) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if _, repeated := f.warned.LoadOrStore(message, true); !repeated {
		f.reporter.Warn(message)
	}
}

// machine is a node and the last look at it. One goroutine at a time uses it.
type machine struct {
	cluster.Node
	looked time.Time
	// report is nil, and trouble says why, unless the machine answered as a node of this cluster.
	report  *probe.Report
	trouble error
	// blank says that the machine is in maintenance mode.
	blank    bool
	holdsVIP bool
	// today is the wanted config, with the VIP on link. It is set once a wanted machine has answered.
	today *liveconfig.Config
	link  string
	// disks has the candidates of a blank machine for which the program names none.
	disks []probe.Disk
	// known is the same machine in the last rollout, if it was there.
	known *cluster.Node
}

func (m *machine) controlPlane() bool { return m.Role == plan.ControlPlane }

// silent is true of a machine of which Talos's API says nothing. It may run pods all the same.
func (m *machine) silent() bool { return m.report == nil && !m.blank }

// look reads the machine anew.
func (f *fleet) look(ctx context.Context, m *machine) {
	api := f.talos.Node(m.Address)
	m.report, m.trouble = probe.Read(ctx, api)
	// Behind a proxy, such an error is about the proxy.
	if m.blank = f.access.Metal && errors.Is(m.trouble, cluster.ErrMaintenance); m.blank {
		api = f.talos.Maintenance(m.Address)
	}
	if m.Config != "" && (m.report != nil || m.blank) {
		if err := f.prepareConfig(ctx, m, api); err != nil {
			m.report, m.blank, m.trouble = nil, false, err
		}
	}
	held := m.holdsVIP
	m.holdsVIP, m.looked = m.report != nil && m.controlPlane() && f.holdsVIP(ctx, m.Node), time.Now()
	if held && !m.holdsVIP {
		f.vipMoved.Store(new(m.looked))
	}
}

func (f *fleet) lookAtAll(ctx context.Context, machines []*machine) {
	_ = each(machines, parallelCalls, func(m *machine) error {
		f.look(ctx, m)
		return nil
	})
}

// each works on some machines at once. One's failure does not interrupt the others, which might be
// left half changed.
func each(machines []*machine, limit int, work func(*machine) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	failures := make([]error, len(machines))
	for i, m := range machines {
		group.Go(func() error {
			failures[i] = work(m)
			return nil
		})
	}
	_ = group.Wait()
	return joinFew(failures)
}

func joinFew(failures []error) error {
	var shown []error
	count := 0
	for _, err := range failures {
		if err != nil {
			if count++; count <= namesShown {
				shown = append(shown, err)
			}
		}
	}
	if count > namesShown {
		shown = append(shown, fmt.Errorf("and %d more", count-namesShown))
	}
	return errors.Join(shown...)
}

func (m *machine) String() string { return cmp.Or(m.Name, m.Address.String()) }

func names(machines []*machine) string {
	all := make([]string, len(machines))
	for i, m := range machines {
		all[i] = m.String()
	}
	return listFew(all, namesShown)
}

func listFew(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
