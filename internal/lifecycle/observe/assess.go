package observe

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

const (
	// stallPeriod is how long a kubelet with a certificate may go without a Node, since it registers only as it starts.
	// It is also how long a learner may go without data, since Talos starts etcd right after it has added one.
	stallPeriod   = 30 * time.Second
	usualJoinTime = 3 * time.Minute
)

// errUnadopted matters only when old workers are to leave, since add-ons are installed after the rollout.
var errUnadopted = errors.New("no cloud controller has adopted the Node, so it cannot take the pods of the workers that leave; " +
	"if its region is new, keep those workers for one deployment")

func (o *Observer) assessAll(s *Survey) {
	o.forgetAliases()
	for _, n := range o.Nodes {
		n.Assessment = Assessment{Surveyed: n.Report}
	}
	o.matchMembers(s)
	o.matchObjects(s)
	s.State = planner.State{
		Nodes: make([]planner.Node, 0, len(o.Nodes)), Quorum: s.Voter != nil, Kubernetes: s.View.Err == nil,
		WorkerBatchSize: max(1, o.Want.WorkerBatchSize), MaxUnavailable: o.Want.MaxUnavailable,
	}
	namesakes := o.namesakes()
	for _, n := range o.Nodes {
		if gone := n.Intent != planner.Wanted && n.Member == nil && (n.Removed || n.Intent == planner.Stranger); gone || n.Skipped {
			continue
		}
		o.judge(s, n, namesakes[n])
		s.State.Nodes = append(s.State.Nodes, n.Planned)
		if n.Planned.Membership == planner.Voter && n.Report != nil {
			for _, component := range liveconfig.UpgradeOrder {
				s.Running[component] = append(s.Running[component], n.Report.Config.Image(component))
			}
		}
	}
}

// evidence identifies all that the assessment of a healthy worker rests on. A rollout surveys the cluster for each
// batch, so judging every worker every time would cost the square of their number.
type evidence struct {
	report         *probe.Report
	object, mirror string
	intent         planner.Intent
	verdict        planner.Change
	namesake       netip.Addr
}

func (o *Observer) judge(s *Survey, n *Node, namesake netip.Addr) {
	var from evidence
	if !n.ControlPlane() && n.Report != nil && n.Object != nil && n.Member == nil && len(n.Leftovers) == 0 {
		from = evidence{report: n.Report, object: n.Object.ResourceVersion, intent: n.Intent, verdict: n.Verdict, namesake: namesake}
		if mirror := s.View.mirrorOf(n.Report, machineconfig.MetadataPod); mirror != nil {
			from.mirror = mirror.ResourceVersion
		}
	}
	if from.object != "" && from == n.judged.from {
		n.judged.Object = n.Object
		n.Assessment = n.judged.Assessment
		return
	}

	o.assess(s, n, namesake)
	n.Drift = o.driftOf(s, n)
	n.Planned.Unannounced = !o.announced(n.Drift)
	if n.Planned.Health < planner.Healthy {
		from = evidence{}
	}
	n.judged.Assessment, n.judged.from = n.Assessment, from
}

// assess fills in what the planner needs to know.
func (o *Observer) assess(s *Survey, n *Node, namesake netip.Addr) {
	p := &n.Planned
	*p = planner.Node{
		Address: n.Address, ControlPlane: n.ControlPlane(), Pool: n.Pool, Intent: n.Intent,
		Registered: n.Object != nil, Empty: n.Blank, HoldsVIP: n.HoldsVIP, Namesake: namesake,
	}
	if n.Member != nil {
		if p.Membership = planner.Voter; n.Member.Learner {
			p.Membership = planner.Learner
		}
	}
	p.Health, n.Why = o.grade(n, n.Object, s.View)
	if n.Intent == planner.Departing && !n.ControlPlane() && n.Silent() && n.Object != nil && kube.Ready(n.Object) {
		// Only its Talos API is out of reach, so it leaves in its turn.
		p.Health = planner.Serving
	}
	if p.Unadopted = n.Object != nil && kube.Unadopted(n.Object); p.Unadopted && n.Why == nil {
		n.Why = errUnadopted
	}
	for level := range planner.Healthy {
		if since := o.lasted(n.Address, fmt.Sprint("at most ", level), p.Health <= level); level == p.Health {
			n.UnhealthyFor = since
		}
	}
	if n.Blank {
		p.Presence = planner.Blank
	}
	if n.Report != nil {
		p.Presence, p.Empty = planner.Present, n.Report.Etcd.Empty || !n.Report.Config.ControlPlane()
	}
	if n.Intent != planner.Wanted {
		return
	}
	p.Untidy = len(n.Leftovers) > 0 || n.Object != nil && nodeobject.Untidy(n.Object, n.ForTidying(), p.Health == planner.Healthy)
	if n.Report == nil {
		o.assessSilent(s, n)
		return
	}
	p.Upgrade = o.NeedsUpgrade(n)
	p.Overdue = o.overdue(n)
	n.compareConfig()

	unregistered := s.View.Err == nil && n.Report.Kubelet.Up && n.Report.Kubelet.Signed && n.Object == nil && !p.Namesake.IsValid()
	forgotten := o.lasted(n.Address, "unregistered", unregistered) > stallPeriod && unregistered
	p.Stalled = !n.Revived && (forgotten || n.LeftEtcd())
}

// overdue leaves alone a learner that has only just been added, however long its machine took to get that far.
func (o *Observer) overdue(n *Node) bool {
	var emptyLearner uint64
	if n.Planned.Membership == planner.Learner && n.Planned.Empty {
		emptyLearner = n.Member.ID
	}
	if o.lasted(n.Address, "empty learner", emptyLearner) < stallPeriod && emptyLearner != 0 {
		return false
	}
	return n.ControlPlane() && n.Planned.Membership != planner.Voter && n.UnhealthyFor > min(usualJoinTime, o.Timeout/2)
}

// compareConfig sets apart the components that must wait for their turn from the rest of the change.
func (n *Node) compareConfig() {
	live := n.Report.Config
	changes := liveconfig.Changes(live, n.Desired)
	n.Held = liveconfig.Images{}
	for _, component := range liveconfig.UpgradeOrder {
		now, next := live.Image(component), n.Desired.Image(component)
		if !now.OlderThan(next) || !n.ControlPlane() && component != liveconfig.Kubelet {
			continue
		}
		// A patch release has no order to keep, and may be what repairs the node.
		from, _ := now.Version()
		to, _ := next.Version()
		if n.Planned.Health < planner.Healthy && from.Minor == to.Minor {
			continue
		}
		n.Held[component] = now
		n.Planned.Behind = append(n.Planned.Behind, component)
		changes = slices.DeleteFunc(changes, func(path string) bool { return path == component.Path() })
	}
	switch {
	case len(changes) == 0:
	case n.Verdict != planner.Unchanged:
		n.Planned.Config = n.Verdict
	case liveconfig.NeedsReboot(changes):
		n.Planned.Config = planner.Reboot
	default:
		n.Planned.Config = planner.Live
	}
}
