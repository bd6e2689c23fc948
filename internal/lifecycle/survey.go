package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

const (
	// A look at a machine is reused for a while where a new one is slow or there are hundreds to make.
	troubledLookLife = 20 * time.Second
	healthyLookLife  = 5 * time.Minute
	// stallPeriod is how long a kubelet with a certificate may go without a Node, since it registers only as it starts.
	// It is also how long a learner may go without data, since Talos starts etcd right after it has added one.
	stallPeriod   = 30 * time.Second
	usualJoinTime = 3 * time.Minute
)

// errUnadopted matters only when old workers are to leave, since add-ons are installed after the rollout.
var errUnadopted = errors.New("no cloud controller has adopted the Node, so it cannot take the pods of the workers that leave; " +
	"if its region is new, keep those workers for one deployment")

// survey is the cluster at one moment.
type survey struct {
	state planner.State
	nodes map[netip.Addr]*sighting
	// voter is a working etcd member, a wanted one if possible. It is nil without quorum.
	voter *record
	view  kubeView
	// running has the images that the etcd members' configs name.
	running map[liveconfig.Component][]liveconfig.Image
}

// sighting is one node in a survey.
type sighting struct {
	*record
	planned planner.Node
	// surveyed is the report that the step was planned from. The record's own changes with each look.
	surveyed *probe.Report
	// why says what keeps the node from being healthy, and ailing for how long it has been no better than now.
	why    error
	ailing time.Duration
	member *probe.Member
	// object is its Kubernetes Node. leftovers are Nodes of its earlier names or machines.
	object    *cluster.KubeNode
	leftovers []string
	// held has the images that it keeps until their turn in the Kubernetes upgrade.
	held images
	// drift is how it differs from the last rollout, where this one would undo that.
	drift Drift
}

func newSurvey() *survey {
	return &survey{nodes: map[netip.Addr]*sighting{}, running: map[liveconfig.Component][]liveconfig.Image{}}
}

func (r *rollout) survey(ctx context.Context) (*survey, error) {
	s := newSurvey()
	r.refresh(ctx, r.records)
	if err := s.findVoter(r.records); err != nil {
		return nil, cluster.Permanent(err)
	}
	r.readKubernetes(ctx, s)

	known := len(r.records)
	r.discover(s)
	r.refresh(ctx, r.records[known:])
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s, cluster.Permanent(r.conclude(s))
}

func (r *rollout) readKubernetes(ctx context.Context, s *survey) {
	if s.view.err = errors.New("etcd has no quorum"); s.voter != nil {
		s.view = r.viewKubernetes(ctx, r.records, r.kube.Nodes)
	}
}

// conclude turns what was read into the planner's state, or refuses it.
func (r *rollout) conclude(s *survey) error {
	r.assessAll(s)
	return r.checkLiveState(s)
}

func (r *rollout) assessAll(s *survey) {
	r.forgetAliases()
	for _, rec := range r.records {
		s.nodes[rec.Address] = &sighting{record: rec, surveyed: rec.report}
	}
	r.matchMembers(s)
	r.matchObjects(s)
	s.state = planner.State{Quorum: s.voter != nil, Kubernetes: s.view.err == nil, WorkerBatchSize: max(1, r.want.WorkerBatchSize)}
	for _, rec := range r.records {
		n := s.nodes[rec.Address]
		if gone := rec.intent != planner.Wanted && n.member == nil && (rec.removed || rec.intent == planner.Stranger); gone {
			continue
		}
		r.assess(s, n)
		n.drift = r.driftOf(s, n)
		n.planned.Unannounced = !r.announced(n.drift)
		s.state.Nodes = append(s.state.Nodes, n.planned)
		if n.planned.Membership == planner.Voter && rec.report != nil {
			for _, component := range liveconfig.UpgradeOrder {
				s.running[component] = append(s.running[component], rec.report.Config.Image(component))
			}
		}
	}
}

// refresh looks again at every control plane that answers, and at the others when they are due.
func (r *rollout) refresh(ctx context.Context, records []*record) {
	var due []*machine
	for _, rec := range records {
		life := troubledLookLife
		switch {
		case rec.removed:
			continue
		case rec.stale || rec.controlPlane() && (rec.report != nil || rec.blank):
			life = 0
		case rec.report != nil && rec.looked.Sub(rec.report.Kubelet.Started) < proofPeriod:
			life = 0
		case rec.report != nil && rec.report.Booted && rec.report.Kubelet.Up:
			life = healthyLookLife
		}
		if time.Since(rec.looked) >= life {
			due, rec.stale = append(due, &rec.machine), false
		}
	}
	r.lookAtAll(ctx, due)
}

func (s *survey) findVoter(records []*record) error {
	for _, rec := range records {
		if rec.removed || rec.report == nil || !rec.report.Etcd.Voting() {
			continue
		}
		if s.voter == nil {
			s.voter = rec
		}
		shared := slices.ContainsFunc(rec.report.Etcd.Members, func(m probe.Member) bool { return s.voter.report.Etcd.Lists(m.ID) })
		if !shared {
			return fmt.Errorf("%s and %s are in different etcd clusters, so nothing more is changed; decide which has the data to keep, "+
				"and wipe the other's members with `talosctl reset --graceful=false --reboot --system-labels-to-wipe EPHEMERAL`", s.voter, rec)
		}
	}
	return nil
}

func (s *survey) members() []probe.Member {
	if s.voter == nil {
		return nil
	}
	return s.voter.report.Etcd.Members
}

// assess fills in what the planner needs to know.
func (r *rollout) assess(s *survey, n *sighting) {
	p := &n.planned
	*p = planner.Node{
		Address: n.Address, ControlPlane: n.controlPlane(), Pool: n.Pool, Intent: n.intent,
		Registered: n.object != nil, Empty: n.blank, HoldsVIP: n.holdsVIP, Namesake: r.namesakeOf(n),
	}
	if n.member != nil {
		if p.Membership = planner.Voter; n.member.Learner {
			p.Membership = planner.Learner
		}
	}
	p.Health, n.why = r.grade(&n.machine, n.object, s.view)
	if n.intent == planner.Departing && !n.controlPlane() && n.silent() && n.object != nil && n.object.Ready() {
		// Only its Talos API is out of reach, so it leaves in its turn.
		p.Health = planner.Serving
	}
	if p.Unadopted = n.object != nil && n.object.HasTaint(cluster.UninitializedTaint); p.Unadopted && n.why == nil {
		n.why = errUnadopted
	}
	for level := range planner.Healthy {
		if since := r.lasted(n.Address, fmt.Sprint("at most ", level), p.Health <= level); level == p.Health {
			n.ailing = since
		}
	}
	if n.blank {
		p.Presence = planner.Blank
	}
	if n.report != nil {
		p.Presence, p.Empty = planner.Present, n.report.Etcd.Empty || !n.report.Config.ControlPlane()
	}
	if n.intent != planner.Wanted {
		return
	}
	p.Untidy = len(n.leftovers) > 0 || n.object != nil && tidyPatch(n.Node, *n.object, p.Health == planner.Healthy) != nil
	if n.report == nil {
		return
	}
	p.Upgrade = r.needsUpgrade(n.report)
	p.Overdue = r.overdue(n)
	n.compareConfig()

	unregistered := s.view.err == nil && n.report.Kubelet.Up && n.report.Kubelet.Signed && n.object == nil && !p.Namesake.IsValid()
	forgotten := r.lasted(n.Address, "unregistered", unregistered) > stallPeriod && unregistered
	p.Stalled = !n.revived && (forgotten || n.leftEtcd())
}

// overdue leaves alone a learner that has only just been added, however long its machine took to get that far.
func (r *rollout) overdue(n *sighting) bool {
	var emptyLearner uint64
	if n.planned.Membership == planner.Learner && n.planned.Empty {
		emptyLearner = n.member.ID
	}
	if r.lasted(n.Address, "empty learner", emptyLearner) < stallPeriod && emptyLearner != 0 {
		return false
	}
	return n.controlPlane() && n.planned.Membership != planner.Voter && n.ailing > min(usualJoinTime, r.timeout/2)
}

func (n *sighting) leftEtcd() bool {
	return n.member == nil && n.report.Etcd.Stopped && n.report.Etcd.Empty
}

// compareConfig sets apart the components that must wait for their turn from the rest of the change.
func (n *sighting) compareConfig() {
	live := n.report.Config
	changes := liveconfig.Changes(live, n.today)
	n.held = images{}
	for _, component := range liveconfig.UpgradeOrder {
		now, next := live.Image(component), n.today.Image(component)
		if !now.OlderThan(next) || !n.controlPlane() && component != liveconfig.Kubelet {
			continue
		}
		// A patch release has no order to keep, and may be what repairs the node.
		from, _ := now.Version()
		to, _ := next.Version()
		if n.planned.Health < planner.Healthy && from.Minor == to.Minor {
			continue
		}
		n.held[component] = now
		n.planned.Behind = append(n.planned.Behind, component)
		changes = slices.DeleteFunc(changes, func(path string) bool { return path == component.Path() })
	}
	switch {
	case len(changes) == 0:
	case n.verdict != planner.Unchanged:
		n.planned.Config = n.verdict
	case liveconfig.NeedsReboot(changes):
		n.planned.Config = planner.Reboot
	default:
		n.planned.Config = planner.Live
	}
}

type observation struct {
	value any
	since time.Time
}

// lasted returns for how long a property of a node has been seen with this value.
func (r *rollout) lasted(address netip.Addr, property string, value any) time.Duration {
	key := address.String() + " " + property
	stored, _ := r.since.Load(key)
	if last, known := stored.(observation); known && last.value == value {
		return time.Since(last.since)
	}
	r.since.Store(key, observation{value, time.Now()})
	return 0
}

// inDoubt reports whether the step rests on a fault that has not lasted long enough to be believed.
func (s *survey) inDoubt(step planner.Step) bool {
	if step.Action == planner.Join || step.Action == planner.Tidy {
		return false
	}
	return slices.ContainsFunc(step.Nodes, func(n planner.Node) bool {
		if step.Action == planner.Remove && n.ControlPlane && n.Membership == planner.NoMember {
			return false
		}
		return n.Health < planner.Healthy && s.nodes[n.Address].ailing < doubtPeriod
	})
}

// markStale makes the next survey look at the step's nodes.
func (s *survey) markStale(step planner.Step) {
	for _, n := range step.Nodes {
		s.nodes[n.Address].stale = true
	}
}

func (s *survey) machines(step planner.Step) []*machine {
	machines := make([]*machine, len(step.Nodes))
	for i, n := range step.Nodes {
		machines[i] = &s.nodes[n.Address].machine
	}
	return machines
}

// troubles says why a step waits.
func (s *survey) troubles(step planner.Step) error {
	var troubles []error
	for _, planned := range step.Nodes {
		if n := s.nodes[planned.Address]; n.why != nil {
			troubles = append(troubles, fmt.Errorf("%s (%s): %w", n, n.Address, n.why))
		}
	}
	if len(troubles) == 0 {
		return fmt.Errorf("etcd has %d members, and would lose quorum while one of them is changed", len(s.members()))
	}
	return joinFew(troubles)
}
