package planner_test

import (
	"net/netip"
	"slices"

	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	. "github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// world is a model of machines, etcd and Talos. It shares no logic with the planner.
type world struct {
	machines  []*machine
	batchSize int
	// harm is the best health that a node has on the desired config.
	harm Health
	// joinNeedsConfig keeps new control planes out of etcd until its members have the desired config.
	joinNeedsConfig bool
	// unerased were removed while they were off.
	unerased []*machine
}

type machine struct {
	// Node has the facts; view derives Presence, Health and Empty.
	Node
	off, blank bool
	// unreachable is a worker that runs pods, and whose Talos API the operator cannot reach.
	unreachable bool
	// withdrawn is a control plane whose API server a killed run left hidden from clients.
	withdrawn bool
	// interrupted says that this has happened, so that the next try gets further.
	interrupted bool
	// rebooting counts the ticks until it is back.
	rebooting int
	// ceiling is the best health that its present config allows.
	ceiling Health
	hasData bool
}

func drawWorld(t *rapid.T) *world {
	w := &world{batchSize: rapid.IntRange(1, 3).Draw(t, "batchSize"), harm: Healthy, joinNeedsConfig: oneIn(t, 6, "joinNeedsConfig")}
	change := rapid.SampledFrom([]Change{Unchanged, Live, Reboot}).Draw(t, "config")
	w.joinNeedsConfig = w.joinNeedsConfig && change == Live
	upgrade, kubernetes := rapid.Bool().Draw(t, "talos"), rapid.Bool().Draw(t, "kubernetes")

	add := func(controlPlane, existing bool, intent Intent) *machine {
		m := &machine{ceiling: Healthy, Node: Node{
			Address: netip.AddrFrom4([4]byte{10, 0, 0, byte(len(w.machines) + 1)}), ControlPlane: controlPlane, Intent: intent,
		}}
		w.machines = append(w.machines, m)
		if !existing {
			m.blank = rapid.Bool().Draw(t, "metal")
			m.Stalled = !controlPlane && oneIn(t, 5, "stalled")
			return m
		}
		m.Registered = true
		if controlPlane {
			m.Membership, m.hasData = Voter, true
		}
		if intent != Wanted {
			m.off = intent == Departing && oneIn(t, 4, "dead")
			return m
		}
		m.Config, m.Upgrade = change, upgrade
		if kubernetes {
			if m.Behind = slices.Clone(liveconfig.UpgradeOrder); !controlPlane {
				m.Behind = []liveconfig.Component{liveconfig.Kubelet}
			}
		}
		if change != Unchanged && oneIn(t, 5, "brokenByOldConfig") {
			m.ceiling = rapid.SampledFrom([]Health{Down, Voting, Serving}).Draw(t, "ceiling")
		}
		if oneIn(t, 12, "wiped") {
			*m = machine{ceiling: Healthy, blank: true, Node: Node{Address: m.Address, ControlPlane: controlPlane, Membership: m.Membership}}
		}
		return m
	}

	sizes := rapid.SampledFrom([]int{1, 3, 5})
	before, after := sizes.Draw(t, "controlPlanesBefore"), sizes.Draw(t, "controlPlanesAfter")
	kept := rapid.IntRange(0, min(before, after)).Draw(t, "kept")
	for range kept {
		add(true, true, Wanted)
	}
	for range before - kept {
		add(true, true, Departing)
	}
	for range after - kept {
		add(true, false, Wanted)
	}
	// Beside a lone control plane it would make two members, of which neither can ever reboot.
	if min(before, after) > 1 && oneIn(t, 4, "stranger") {
		add(true, true, Stranger)
	}
	for range rapid.IntRange(0, 5).Draw(t, "workers") {
		existing := rapid.Bool().Draw(t, "existing")
		if existing && oneIn(t, 3, "departing") {
			add(false, true, Departing)
		} else {
			add(false, existing, Wanted)
		}
	}
	w.drawNamesakes(t)
	w.machines = rapid.Permutation(w.machines).Draw(t, "order")
	return w
}

// drawNamesakes gives some new machines the name of one that departs.
func (w *world) drawNamesakes(t *rapid.T) {
	for _, old := range w.machines {
		i := slices.IndexFunc(w.machines, func(m *machine) bool {
			return m.Intent == Wanted && m.blank && m.Membership == NoMember && m.ControlPlane == old.ControlPlane && !m.Namesake.IsValid()
		})
		if old.Intent == Departing && i >= 0 && (w.voters() > 1 || !old.ControlPlane) && oneIn(t, 2, "namesake") {
			old.Namesake, w.machines[i].Namesake = w.machines[i].Address, old.Address
		}
	}
}

// namesakeOf is nil once the other machine has been removed.
func (w *world) namesakeOf(n Node) *machine {
	if w.count(func(m *machine) bool { return m.Address == n.Namesake }) == 0 {
		return nil
	}
	return w.find(Node{Address: n.Namesake})
}

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func (m *machine) up() bool { return !m.off && !m.blank && m.rebooting == 0 }
func (m *machine) votes() bool {
	return m.up() && m.Membership == Voter && m.hasData && m.ceiling >= Voting
}

func (m *machine) serves() bool { return m.votes() && m.ceiling >= Serving && !m.withdrawn }

func (w *world) count(match func(*machine) bool) (n int) {
	for _, m := range w.machines {
		if match(m) {
			n++
		}
	}
	return n
}

func (w *world) voters() int  { return w.count(func(m *machine) bool { return m.Membership == Voter }) }
func (w *world) quorum() bool { return 2*w.count((*machine).votes) > w.voters() }

func (w *world) serving() int {
	if !w.quorum() {
		return 0
	}
	return w.count((*machine).serves)
}

func (w *world) find(n Node) *machine {
	return w.machines[slices.IndexFunc(w.machines, func(m *machine) bool { return m.Address == n.Address })]
}

// surprise changes a node by hand, or brings back a machine that was removed with its config.
func (w *world) surprise(t *rapid.T) {
	if len(w.unerased) > 0 && rapid.Bool().Draw(t, "returns") {
		m := w.unerased[0]
		m.off, m.Namesake, m.Unannounced = false, netip.Addr{}, true
		w.machines, w.unerased = append(w.machines, m), w.unerased[1:]
		return
	}
	if m := rapid.SampledFrom(w.machines).Draw(t, "drifts"); m.Intent == Wanted && m.up() {
		m.Unannounced, m.Upgrade = true, m.Upgrade || rapid.Bool().Draw(t, "upgraded")
		m.Config = max(m.Config, rapid.SampledFrom([]Change{Live, Reboot}).Draw(t, "patched"))
	}
}

// view is what a survey would see.
func (w *world) view() State {
	s := State{Quorum: w.quorum(), Kubernetes: w.serving() > 0, WorkerBatchSize: w.batchSize}
	for _, m := range w.machines {
		n := m.Node
		if w.namesakeOf(n) == nil {
			n.Namesake = netip.Addr{}
		}
		switch {
		case m.up():
			n.Presence, n.Empty = Present, !m.hasData
			n.Overdue = w.joinNeedsConfig && m.ControlPlane && m.Membership == NoMember
		case m.blank && !m.off:
			n.Presence, n.Empty = Blank, true
		}
		if m.ControlPlane && m.votes() && s.Quorum {
			n.Health = m.ceiling
		} else if !m.ControlPlane && m.up() && m.ceiling == Healthy && (m.Registered || !s.Kubernetes) {
			n.Health = Healthy
		}
		if m.withdrawn {
			n.Health, n.Config = min(n.Health, Voting), max(n.Config, Live)
		}
		if m.unreachable {
			n.Presence, n.Health = Absent, min(n.Health, Serving)
		}
		if !s.Kubernetes {
			n.Health, n.Registered = min(n.Health, Serving), false
		}
		if !s.Quorum {
			n.Membership = NoMember
		}
		if n.Presence != Present {
			n.Config, n.Upgrade, n.Behind, n.Unannounced = Unchanged, false, nil, false
		}
		s.Nodes = append(s.Nodes, n)
	}
	return s
}

// tick is what machines do by themselves. It reports whether anything happened.
func (w *world) tick() (moved bool) {
	for _, m := range w.machines {
		switch {
		case m.rebooting > 0:
			m.rebooting--
		case !m.up() || m.Intent != Wanted || m.Stalled:
			continue
		case m.Membership == Learner && w.quorum() && m.ceiling >= Voting:
			m.Membership = Voter
		case m.ControlPlane && m.Membership == NoMember && w.admits():
			m.Membership, m.hasData = Learner, true
		case !m.Registered && w.serving() > 0:
			m.Registered = true
		default:
			continue
		}
		moved = true
	}
	return moved
}

// admits follows etcd: one learner at a time, and none while a voter is unreachable.
func (w *world) admits() bool {
	return w.quorum() && w.count(func(m *machine) bool {
		shutsOut := w.joinNeedsConfig && m.Membership == Voter && m.Config != Unchanged
		return m.Membership == Learner || m.Membership == Voter && !m.votes() || shutsOut
	}) == 0
}

// take starts a step. A reboot is still under way afterwards, as it is when a run is killed; killed
// also stops a removal half way, and may stop a control plane's change once its API server is withdrawn.
func (w *world) take(step Step, killed bool) {
	for _, n := range step.Nodes {
		m := w.find(n)
		if restarts := step.Action == Configure || step.Action == Upgrade; restarts && killed && n.Health == Healthy && n.ControlPlane && w.serving() > 1 && !m.interrupted {
			m.withdrawn, m.interrupted = true, true
			continue
		}
		switch step.Action {
		case Revive:
			m.Stalled = false
		case Join:
			m.blank, m.rebooting, m.ceiling = false, 1, w.harm
		case Configure:
			if m.Config == Reboot {
				m.rebooting = 2
			}
			m.Config, m.ceiling, m.withdrawn = Unchanged, w.harm, false
		case Upgrade:
			m.Upgrade, m.rebooting = false, 2
		case Advance:
			m.Behind = slices.DeleteFunc(slices.Clone(m.Behind), func(c liveconfig.Component) bool { return c == step.Component })
		case RemoveMember:
			m.Membership = NoMember
		case Remove:
			if m.Membership, m.hasData = NoMember, false; !killed {
				w.machines = slices.DeleteFunc(w.machines, func(o *machine) bool { return o == m })
				if m.off {
					w.unerased = append(w.unerased, m)
				}
			}
		default:
		}
	}
}
