package observe

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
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

func (o *Observer) announced(drift Drift) bool {
	return !drift.disruptive() || slices.ContainsFunc(o.Past.Drift, func(seen Drift) bool { return seen.covers(drift) })
}

// last is what the nodes are expected to hold. A new stack has made its cloud machines itself, but metal ones may
// belong to a cluster already, and then they must be as the program has them.
func (o *Observer) last() desired.Cluster {
	if o.Past.Last != nil {
		return *o.Past.Last
	}
	last := o.Want
	if last.Revision, last.Trigger, last.Recovery = 0, "", ""; !last.Access.Metal {
		last.Nodes = nil
	}
	return last
}

// driftOf leaves out all that the step from the last program to this one accounts for, as the preview tells it.
func (o *Observer) driftOf(s *Survey, n *Node) Drift {
	drift, last := Drift{Name: n.String(), Address: n.Address, Role: n.Role}, o.last()
	if n.Intent == planner.Departing {
		drift.Unlisted = !o.dueToLeave(n, last)
	}
	if n.Intent == planner.Wanted && n.Last == nil && o.adopts(n) {
		// It must be as the program has it, like the nodes that a new stack meets.
		n.Last = &n.Node
	}
	// The preview has said that a node which is no longer skipped gets all that it lacks.
	if n.Intent != planner.Wanted || n.Last == nil || n.Last.Skipped && o.Past.Last != nil {
		return drift
	}
	repairs := o.Past.Last == nil || o.Want.FollowsUnfinished(last) || o.Want.Triggered(last) || o.Want.Recovers(last)
	drift.Blank = n.Blank && !repairs
	if n.Report == nil {
		return drift
	}
	drift.LeftEtcd = s.Voter != nil && n.LeftEtcd() && !repairs
	if paths := n.reverted(o.adopts(n)); len(paths) > 0 {
		if _, ours := o.ownSeal(n, last); !ours {
			drift.Paths = paths
		}
	}
	if n.Planned.Upgrade && !o.expectsImage(n, last) {
		drift.Talos, drift.Schematic = n.Report.Talos.String(), n.Report.SchematicOrEmpty()
	}
	return drift
}

func (o *Observer) dueToLeave(n *Node, last desired.Cluster) bool {
	if n.Last != nil || slices.ContainsFunc(last.Nodes, func(node desired.Node) bool { return node.Name == n.Name }) {
		return true
	}
	if n.Report == nil {
		return o.Want.FollowsUnfinished(last) || o.Want.Recovers(last)
	}
	// A cloud machine has its config from its user data, without a seal.
	_, ours := o.ownSeal(n, last)
	return o.Want.FollowsUnfinished(last) && (ours || !o.Access.Metal)
}

// ownSeal returns the seal of a config that this stack has sent since its last whole rollout began.
func (o *Observer) ownSeal(n *Node, last desired.Cluster) (seal liveconfig.Seal, ours bool) {
	seal, whole := n.Report.Config.Seal()
	return seal, whole && !o.Refreshing && seal.Stack == o.Want.Stack && last.Revision <= seal.Revision && seal.Revision <= o.Want.Revision
}

// reverted returns the paths that the desired config would change although the program has not, and the components that
// it would take back to an earlier version than the program did.
func (n *Node) reverted(adopting bool) []string {
	if n.Planned.Config == planner.Unchanged && len(n.Planned.Behind) == 0 {
		return nil
	}
	before := n.Desired
	if n.Last.Config != n.Config || n.Last.FloatingVIP != n.FloatingVIP {
		if n.lastConfig == nil {
			var err error
			if n.lastConfig, err = configOn(n.link, *n.Last); err != nil {
				return nil // The preview has said that any part of the config may change.
			}
		}
		before = n.lastConfig
	}
	live := n.Report.Config
	paths := liveconfig.Reverted(live, before, n.Desired)
	if adopting && n.Verdict != planner.Reboot {
		paths = liveconfig.BeyondAdoption(live, before, n.Desired, n.Report.Name)
	}
	for _, component := range liveconfig.UpgradeOrder {
		running, next := live.Image(component), n.Desired.Image(component)
		if was := before.Image(component); was != next && was != running && next.OlderThan(running) {
			paths = append(paths, component.Path())
		}
	}
	return paths
}

// expectsImage reports whether the upgrade of a node is one that the program asks for, or undoes an unfinished one.
func (o *Observer) expectsImage(n *Node, last desired.Cluster) bool {
	seal, ours := o.ownSeal(n, last)
	// A machine whose disk had Talos already takes its first config without installing anything.
	justJoined := seal.Running == "" && seal.Revision > last.Revision
	if ours && (justJoined || slices.Contains([]string{seal.Running, n.Report.Config.Installs()}, n.Report.Installed())) {
		return true
	}
	running, schematic := n.Report.Talos, n.Report.SchematicOrEmpty()
	movesVersion := last.TalosVersion != o.Want.TalosVersion && (running.String() == last.TalosVersion || running.LT(o.TalosVersion))
	return (running.EQ(o.TalosVersion) || movesVersion) &&
		(schematic == o.wantedSchematic(n) || schematic == last.InstallerOf(*n.Last).Schematic || last.KeepsSchematic(*n.Last))
}
