package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

const (
	// A look at a node is reused for a while where a new one is slow or there are hundreds to make.
	troubledLookLife = 20 * time.Second
	healthyLookLife  = 5 * time.Minute
	// doubtPeriod is how long a node must look unhealthy before it is treated so. Such a node skips
	// gates, and an election or a restart must not be mistaken for a fault.
	doubtPeriod = proofPeriod + 2*time.Second
)

// Survey is the cluster at one moment. It holds until the next survey.
type Survey struct {
	State planner.State
	Nodes Index
	// Voter is a working etcd member, a wanted one if possible. It is nil without quorum.
	Voter *Node
	View  View
	// Running has the images that the etcd members' configs name.
	Running map[liveconfig.Component][]liveconfig.Image
}

// Survey reads the cluster. A refusal of what it finds is a permanent error.
func (o *Observer) Survey(ctx context.Context) (*Survey, error) {
	o.lookAgain(ctx, o.Nodes)
	s, err := NewSurvey(o.Nodes)
	if err != nil {
		return nil, poll.Permanent(err)
	}
	o.readKubernetes(ctx, s)
	o.lookAgain(ctx, o.Discover(s))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s, poll.Permanent(o.Conclude(s))
}

// NewSurvey starts a survey from the last look at each node. It fails if they are in different etcd clusters.
func NewSurvey(nodes []*Node) (*Survey, error) {
	s := &Survey{Nodes: make(Index, len(nodes)), Running: map[liveconfig.Component][]liveconfig.Image{}}
	for _, n := range nodes {
		s.Nodes[n.Address] = n
	}
	for _, n := range nodes {
		if n.Removed || n.Report == nil || !n.Report.Etcd.Voting() {
			continue
		}
		s.Voter = cmp.Or(s.Voter, n)
		if !slices.ContainsFunc(n.Report.Etcd.Members, func(m probe.Member) bool { return s.Voter.Report.Etcd.Lists(m.ID) }) {
			return s, fmt.Errorf("%s and %s are in different etcd clusters, so nothing more is changed; decide which has the data to keep, "+
				"and wipe the other's members with `talosctl reset --graceful=false --reboot --system-labels-to-wipe EPHEMERAL`", s.Voter, n)
		}
	}
	return s, nil
}

func (o *Observer) readKubernetes(ctx context.Context, s *Survey) {
	if s.View.Err = errors.New("etcd has no quorum"); s.Voter != nil {
		s.View = o.view(ctx, o.Nodes, "")
	}
}

// Conclude turns what was read into the planner's state, or refuses it.
func (o *Observer) Conclude(s *Survey) error {
	o.assessAll(s)
	return o.checkLiveState(s)
}

// lookAgain looks again at every control plane that answers, and at the others when they are due.
func (o *Observer) lookAgain(ctx context.Context, nodes []*Node) {
	var due []*Node
	for _, n := range nodes {
		life := troubledLookLife
		switch {
		case n.Removed || n.Skipped:
			continue
		case n.stale || n.ControlPlane() && (n.Report != nil || n.Blank):
			life = 0
		case n.Report != nil && n.Looked.Sub(n.Report.Kubelet.Started) < proofPeriod:
			life = 0
		case n.Planned.Dead || n.Report != nil && n.Report.Booted && n.Report.Kubelet.Up:
			life = healthyLookLife
		}
		if time.Since(n.Looked) >= life {
			due, n.stale = append(due, n), false
		}
	}
	o.LookAtAll(ctx, due)
}

// Members returns etcd's members, or none without quorum.
func (s *Survey) Members() []probe.Member {
	if s.Voter == nil {
		return nil
	}
	return s.Voter.Report.Etcd.Members
}

// InDoubt reports whether the step rests on a fault that has not lasted long enough to be believed.
func (s *Survey) InDoubt(step planner.Step) bool {
	switch step.Action {
	case planner.Join, planner.Tidy:
		return false
	case planner.LeaveBehind, planner.TooManyDead:
		// A dead worker is seldom looked at, and may be back by now.
		return slices.ContainsFunc(s.Of(step), func(n *Node) bool { return time.Since(n.Looked) > troubledLookLife })
	}
	return slices.ContainsFunc(step.Nodes, func(n planner.Node) bool {
		if step.Action == planner.Remove && n.ControlPlane && n.Membership == planner.NoMember {
			return false
		}
		return n.Health < planner.Healthy && s.Nodes[n.Address].UnhealthyFor < doubtPeriod
	})
}

// MarkStale makes the next survey look at the step's nodes.
func (s *Survey) MarkStale(step planner.Step) {
	for _, n := range step.Nodes {
		s.Nodes[n.Address].stale = true
	}
}

// Of returns the nodes of a step.
func (s *Survey) Of(step planner.Step) []*Node {
	nodes := make([]*Node, len(step.Nodes))
	for i, n := range step.Nodes {
		nodes[i] = s.Nodes[n.Address]
	}
	return nodes
}

// Troubles says why a step waits.
func (s *Survey) Troubles(step planner.Step) error {
	var troubles []error
	for _, planned := range step.Nodes {
		if n := s.Nodes[planned.Address]; n.Why != nil {
			troubles = append(troubles, fmt.Errorf("%s (%s): %w", n, n.Address, n.Why))
		}
	}
	if len(troubles) == 0 {
		return fmt.Errorf("etcd has %d members, and would lose quorum while one of them is changed", len(s.Members()))
	}
	return brief.Join(troubles)
}
