package lifecycle

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Drift is how a node differs from what its stack last gave it.
type Drift struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
	Role    plan.Role  `json:"role"`
	// Paths are those of its config.
	Paths []string `json:"paths,omitempty"`
	// Talos and Schematic are what it runs, if either is not the wanted one.
	Talos     string `json:"talos,omitempty"`
	Schematic string `json:"schematic,omitempty"`
	// Blank is a machine in maintenance mode, LeftEtcd a control plane that has, and Unlisted a node that the program lacks.
	Blank    bool `json:"blank,omitempty"`
	LeftEtcd bool `json:"leftEtcd,omitempty"`
	Unlisted bool `json:"unlisted,omitempty"`
	// Untidy says that its Node is missing, or has the wrong labels, taints or cordon.
	Untidy bool `json:"untidy,omitempty"`
	// Trouble says why it is not healthy.
	Trouble string `json:"trouble,omitempty"`
}

// NeedsRollout is false of a node that is only unhealthy, which a rollout could but wait for.
func (d Drift) NeedsRollout() bool { return d.disruptive() || d.Untidy }

func (d Drift) disruptive() bool {
	return len(d.Paths) > 0 || d.Talos != "" || d.Blank || d.LeftEtcd || d.Unlisted
}

// covers reports whether a preview that names this drift has named the other too.
func (d Drift) covers(other Drift) bool {
	unnamed := slices.ContainsFunc(other.Paths, func(path string) bool {
		return !slices.ContainsFunc(d.Paths, func(named string) bool { return problem.Within(path, named) })
	})
	return d.Address == other.Address && !unnamed &&
		(other.Talos == "" || other.Talos == d.Talos && other.Schematic == d.Schematic) &&
		(d.Blank || !other.Blank) && (d.LeftEtcd || !other.LeftEtcd) && (d.Unlisted || !other.Unlisted)
}

func (r *rollout) announced(drift Drift) bool {
	return !drift.disruptive() || slices.ContainsFunc(r.past.Drift, func(seen Drift) bool { return seen.covers(drift) })
}

// last is what the nodes are expected to hold. A new stack has made its cloud machines itself, but metal ones may
// belong to a cluster already, and then they must be as the program has them.
func (r *rollout) last() RolloutRequest {
	if r.past.Last != nil {
		return *r.past.Last
	}
	last := r.want
	if last.Revision, last.Trigger, last.Recovery = 0, "", ""; !last.Access.Metal {
		last.Nodes = nil
	}
	return last
}

// followsUnfinished reports whether an edit between the two was deployed, and left the nodes in a state of its own.
func followsUnfinished(last, want RolloutRequest) bool { return want.Revision > last.Revision+1 }

func triggered(last, want RolloutRequest) bool { return want.Trigger != last.Trigger }
func recovering(last, want RolloutRequest) bool {
	return want.Recovery != last.Recovery && want.Recovery != ""
}

// driftOf leaves out all that the step from the last program to this one accounts for, as [Describe] tells it.
func (r *rollout) driftOf(s *survey, n *sighting) Drift {
	drift, last := Drift{Name: n.String(), Address: n.Address, Role: n.Role}, r.last()
	if n.intent == planner.Departing {
		drift.Unlisted = !r.dueToLeave(n, last)
	}
	if n.intent != planner.Wanted || n.known == nil {
		return drift
	}
	repairs := r.past.Last == nil || followsUnfinished(last, r.want) || triggered(last, r.want) || recovering(last, r.want)
	drift.Blank = n.blank && !repairs
	if n.report == nil {
		return drift
	}
	drift.LeftEtcd = s.voter != nil && n.leftEtcd() && !repairs
	if paths := n.reverted(); len(paths) > 0 {
		if _, ours := r.ownSeal(n, last); !ours {
			drift.Paths = paths
		}
	}
	if n.planned.Upgrade && !r.expectsImage(n, last) {
		drift.Talos, drift.Schematic = n.report.Talos.String(), schematicOf(n.report)
	}
	return drift
}

func (r *rollout) dueToLeave(n *sighting, last RolloutRequest) bool {
	if n.known != nil || slices.ContainsFunc(last.Nodes, func(node cluster.Node) bool { return node.Name == n.Name }) {
		return true
	}
	if n.report == nil {
		return followsUnfinished(last, r.want) || recovering(last, r.want)
	}
	// A cloud machine has its config from its user data, without a seal.
	_, ours := r.ownSeal(n, last)
	return followsUnfinished(last, r.want) && (ours || !r.access.Metal)
}

// ownSeal returns the seal of a config that this stack has sent since its last whole rollout began.
func (r *rollout) ownSeal(n *sighting, last RolloutRequest) (seal liveconfig.Seal, ours bool) {
	seal, whole := n.report.Config.Seal()
	return seal, whole && !r.observing && seal.Stack == r.want.Stack && last.Revision <= seal.Revision && seal.Revision <= r.want.Revision
}

// reverted returns the paths that today's config would change although the program has not, and the components that
// it would take back to an earlier version than the program did.
func (n *sighting) reverted() []string {
	if n.planned.Config == planner.Unchanged && len(n.planned.Behind) == 0 {
		return nil
	}
	before := n.today
	if n.known.Config != n.Config || n.known.FloatingVIP != n.FloatingVIP {
		if n.before == nil {
			var err error
			if n.before, err = configOn(n.link, *n.known); err != nil {
				return nil // The preview has said that any part of the config may change.
			}
		}
		before = n.before
	}
	live := n.report.Config
	paths := liveconfig.Reverted(live, before, n.today)
	for _, component := range liveconfig.UpgradeOrder {
		running, next := live.Image(component), n.today.Image(component)
		if was := before.Image(component); was != next && was != running && next.OlderThan(running) {
			paths = append(paths, component.Path())
		}
	}
	return paths
}

// expectsImage reports whether the upgrade of a node is one that the program asks for, or undoes an unfinished one.
func (r *rollout) expectsImage(n *sighting, last RolloutRequest) bool {
	seal, ours := r.ownSeal(n, last)
	// A machine whose disk had Talos already takes its first config without installing anything.
	justJoined := seal.Running == "" && seal.Revision > last.Revision
	if ours && (justJoined || slices.Contains([]string{seal.Running, n.report.Config.Installs()}, installed(n.report))) {
		return true
	}
	running, schematic := n.report.Talos, schematicOf(n.report)
	movesVersion := last.TalosVersion != r.want.TalosVersion && (running.String() == last.TalosVersion || running.LT(r.talosVersion))
	return (running.EQ(r.talosVersion) || movesVersion) &&
		(schematic == r.wantedSchematic(n.report) || schematic == last.Installer.Schematic || last.keepsSchematic())
}

// DriftError says that a rollout stopped, since nodes are not as its preview took them to be.
type DriftError struct {
	Drift []Drift
	want  RolloutRequest
}

func (e *DriftError) Error() string {
	return "the deployment stopped, since it would do what its preview did not say:\n" + DescribeDrift(e.Drift, e.want) +
		"\nRun `pulumi up --refresh` to see that in the preview and go ahead, or first put into the program what should stay"
}

func (r *rollout) driftError(s *survey, step planner.Step) error {
	e := &DriftError{want: r.want}
	for _, n := range step.Nodes {
		e.Drift = append(e.Drift, s.nodes[n.Address].drift)
	}
	return e
}
