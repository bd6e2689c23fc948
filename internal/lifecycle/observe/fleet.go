package observe

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const (
	// ParallelCalls bounds how many nodes are read, or briefly written, at once.
	ParallelCalls = 32
	// A glance has a deadline of its own. Each silent node holds its place until then, so there are many places.
	glanceTimeout   = 11 * time.Second
	parallelGlances = 512
)

// Fleet is the way to a cluster's nodes, and to the user.
type Fleet struct {
	Access   desired.Access
	Talos    *talosclient.Client
	Reporter diagnose.Reporter
	// Timeout bounds each wait.
	Timeout time.Duration

	wanted []desired.Node
	warned sync.Map
	looks  *rate.Limiter
	// vipMoved is when a node was last seen to have lost a VIP.
	vipMoved atomic.Pointer[time.Time]
}

// NewFleet dials nothing yet. The caller must close the fleet.
func NewFleet(access desired.Access, wanted []desired.Node, timeout desired.Duration, reporter diagnose.Reporter) (*Fleet, error) {
	talos, err := access.Talos()
	if err != nil {
		return nil, err
	}
	return &Fleet{Access: access, Talos: talos, Reporter: reporter, Timeout: time.Duration(timeout), wanted: wanted, looks: diagnose.NewLooks()}, nil
}

// Close releases the connections.
func (f *Fleet) Close() { f.Talos.Close() }

// Goal describes a wait on some nodes, which needs the stages up to a given one.
func (f *Fleet) Goal(upTo diagnose.Stage, what string, concerned ...*Node) diagnose.Goal {
	goal := diagnose.Goal{What: what, Timeout: f.Timeout, Access: f.Access, Talos: f.Talos, Nodes: f.wanted, UpTo: upTo, Reporter: f.Reporter, Looks: f.looks}
	for _, n := range concerned {
		goal.Concerned = append(goal.Concerned, n.Node)
	}
	return goal
}

// Warn says each thing once a run.
func (f *Fleet) Warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if _, repeated := f.warned.LoadOrStore(message, true); !repeated {
		f.Reporter.Warn(message)
	}
}

// Look reads the machine anew.
func (f *Fleet) Look(ctx context.Context, n *Node) {
	api := f.Talos.Node(n.Address)
	n.Report, n.Trouble = probe.Read(ctx, api)
	n.unmoved = false
	if n.Report == nil && n.MaintenanceAddress.IsValid() && talosclient.Unanswered(n.Trouble) {
		if _, err := probe.BootID(ctx, f.Talos.Node(n.MaintenanceAddress)); errors.Is(err, talosclient.ErrMaintenance) {
			n.Trouble, n.unmoved = err, true
		} else {
			n.Trouble = fmt.Errorf("%w, and it does not wait at its maintenanceAddress %s", n.Trouble, n.MaintenanceAddress)
		}
	}
	// Behind a proxy, such an error is about the proxy.
	if n.Blank = f.Access.Metal && errors.Is(n.Trouble, talosclient.ErrMaintenance); n.Blank {
		api, n.wasBlank = f.Talos.Maintenance(n.AnswersAt()), true
	}
	if n.Config != "" && (n.Report != nil || n.Blank) {
		if err := f.prepareConfig(ctx, n, api); err != nil {
			n.Report, n.Blank, n.Trouble = nil, false, err
		}
	} else if n.Intent == planner.Wanted && n.Report != nil {
		// A node that is wanted without a config is wanted as it is.
		n.Desired = n.Report.Config
	}
	held := n.HoldsVIP
	n.HoldsVIP, n.Looked = n.Report != nil && n.ControlPlane() && f.HoldsVIP(ctx, n.Node), time.Now()
	if held && !n.HoldsVIP {
		f.NoteVIPMoved()
	}
}

// LookAtAll reads the nodes anew.
func (f *Fleet) LookAtAll(ctx context.Context, nodes []*Node) {
	visit(ctx, nodes, ParallelCalls, f.Look)
}

// glance takes as long for any number of dead nodes as for one.
func glance(ctx context.Context, nodes []*Node, read func(context.Context, *Node)) {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	visit(ctx, nodes, parallelGlances, read)
}

func visit(ctx context.Context, nodes []*Node, limit int, read func(context.Context, *Node)) {
	_ = Each(nodes, limit, func(n *Node) error {
		read(ctx, n)
		return nil
	})
}

// knock tries a machine's Talos API once, and leaves the outcome as its trouble.
func (f *Fleet) knock(ctx context.Context, n *Node) {
	_, n.Trouble = probe.BootID(ctx, f.Talos.Node(n.Address))
}

// erased is true after a knock at a machine that has no config of this cluster's.
func (n *Node) erased() bool {
	return errors.Is(n.Trouble, talosclient.ErrMaintenance) || errors.Is(n.Trouble, talosclient.ErrForeign)
}

// EtcdVotes looks at a control plane, and fails unless it is part of a quorum.
func (f *Fleet) EtcdVotes(ctx context.Context, n *Node) error {
	f.Look(ctx, n)
	err := n.Trouble
	if err == nil {
		err = etcdTrouble(n.Report)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", n, err)
	}
	return nil
}
