package planner

import (
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// A rule returns a step, or nil to pass. One that returns Wait holds back all that follow it.
type rule func(State) *Step

// rules are in order of urgency. Repairs come before any rule that waits.
var rules = []rule{
	repairControlPlane,
	requireQuorum,
	tidy,
	removeDeadMember,
	removeDeadNodes,
	joinWorkers,
	repairWorkers,
	revive,
	configureControlPlaneLive,
	joinControlPlane,
	replaceControlPlane,
	redirectWorkers,
	removeControlPlane,
	// The config comes first since an upgrade may need it, as for a registry mirror.
	configureControlPlane,
	upgradeControlPlane,
	removeWorkers,
	configureWorkers,
	upgradeWorkers,
	advanceKubernetes,
	awaitHealth,
	leaveBehind,
}

// Next returns the step to take.
func Next(s State) Step {
	step := firstStep(s, rules)
	// Without quorum, the advice on that matters more, and nothing is changed either way.
	if stop := do(Stop, s.where(func(n Node) bool { return n.Unannounced })); stop != nil && (s.Quorum || step.Action == Configure) {
		return *stop
	}
	return step
}

func firstStep(s State, rules []rule) Step {
	for _, rule := range rules {
		if step := rule(s); step != nil {
			return *step
		}
	}
	return Step{Action: Done}
}

func tidy(s State) *Step {
	return do(Tidy, s.where(func(n Node) bool { return n.Intent == Wanted && n.Untidy }))
}

func revive(s State) *Step {
	return do(Revive, oneControlPlaneOrAll(s.where(func(n Node) bool { return n.ready() && n.Stalled })))
}

// removeDeadNodes clears away departing nodes that do no work, so that they block nothing.
func removeDeadNodes(s State) *Step {
	if !s.Kubernetes {
		return nil
	}
	dead := s.where(func(n Node) bool { return n.Intent == Departing && n.Health == Down && n.Membership == NoMember })
	return do(Remove, oneControlPlaneOrAll(dead))
}

func oneControlPlaneOrAll(nodes []Node) []Node {
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.ControlPlane }); i >= 0 {
		return nodes[i : i+1]
	}
	return nodes
}

func advanceKubernetes(s State) *Step {
	for _, component := range liveconfig.UpgradeOrder {
		behind := func(n Node) bool { return slices.Contains(n.Behind, component) }
		if !slices.ContainsFunc(s.Nodes, func(n Node) bool { return n.ready() && behind(n) }) {
			continue
		}
		// Nothing may get ahead of an API server, and a control plane that does not serve may hide one.
		// Only a new API server can be the cure for that.
		blockers := s.where(func(n Node) bool {
			return n.wantedControlPlane() && n.Health < Serving && (component != liveconfig.APIServer || !behind(n))
		})
		if len(blockers) > 0 || !s.Kubernetes {
			return s.waitFor(blockers)
		}
		step := s.changeControlPlane(Advance, behind, never)
		if step == nil {
			step = s.changeWorkers(Advance, behind, never)
		}
		if step.Action == Advance {
			step.Component = component
		}
		return step
	}
	return nil
}

func awaitHealth(s State) *Step {
	return do(Wait, s.where(func(n Node) bool { return n.Intent == Wanted && n.Health < Healthy && !n.Dead }))
}

func leaveBehind(s State) *Step {
	return do(LeaveBehind, s.where(func(n Node) bool { return n.Dead && n.Misses }))
}

// waitFor waits for the nodes, or if there are none, for what else can be at fault: the control planes.
func (s State) waitFor(nodes []Node) *Step {
	if len(nodes) == 0 {
		nodes = s.where(func(n Node) bool { return n.wantedControlPlane() })
	}
	return &Step{Action: Wait, Nodes: nodes}
}

func (s State) where(keep func(Node) bool) []Node {
	var nodes []Node
	for i := range s.Nodes {
		if keep(s.Nodes[i]) {
			if nodes == nil {
				nodes = make([]Node, 0, len(s.Nodes)-i)
			}
			nodes = append(nodes, s.Nodes[i])
		}
	}
	return nodes
}

func (s State) count(keep func(Node) bool) (count int) {
	for i := range s.Nodes {
		if keep(s.Nodes[i]) {
			count++
		}
	}
	return count
}

// do returns nil when there is no node to act on.
func do(action Action, nodes []Node) *Step {
	if len(nodes) == 0 {
		return nil
	}
	return &Step{Action: action, Nodes: nodes}
}

func first(count int, nodes []Node) []Node { return nodes[:max(0, min(count, len(nodes)))] }

// worstFirst puts the VIP's holder after its equals, so that a bad change meets another node first.
func worstFirst(nodes []Node) []Node {
	rank := func(n Node) int {
		if n.HoldsVIP {
			return 2*int(n.Health) + 1
		}
		return 2 * int(n.Health)
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return rank(a) - rank(b) })
	return nodes
}

func (n Node) wantedControlPlane() bool { return n.Intent == Wanted && n.ControlPlane }

// ready says that the node is wanted and can be told what to do.
func (n Node) ready() bool { return n.Intent == Wanted && n.Presence == Present }

// needsConfig leaves a refused config for after the upgrade, since the new Talos may know its settings.
func needsConfig(n Node) bool  { return n.Config != Unchanged && (n.Config != Refused || !n.Upgrade) }
func needsReboot(n Node) bool  { return n.Config == Reboot }
func needsUpgrade(n Node) bool { return n.Upgrade }
func always(Node) bool         { return true }
func never(Node) bool          { return false }
