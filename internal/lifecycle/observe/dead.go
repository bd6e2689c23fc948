package observe

import (
	"errors"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// assessSilent tells a dead worker from one that is new, that is being installed, or that a rollout may have broken.
func (o *Observer) assessSilent(s *Survey, n *Node) {
	p := &n.Planned
	established := !o.isNew(n) && !n.wasBlank && !p.Namesake.IsValid()
	if n.ControlPlane() || !established || s.View.Err != nil || n.UnhealthyFor < doubtPeriod ||
		errors.Is(n.Trouble, talosclient.ErrForeign) || n.Object != nil && nodeobject.Changing(n.Object) {
		return
	}
	p.Dead, p.Misses = true, o.changesFor(n)
	if n.Object != nil && kube.Ready(n.Object) {
		// Its pods still run, so it takes no room from the others.
		p.Health = planner.Serving
	}
}

// changesFor reports whether the rollout would have had anything to do on a machine.
func (o *Observer) changesFor(n *Node) bool {
	last := *o.Past.Last
	return n.Last.Skipped || n.Config != n.Last.Config || o.Want.Triggered(last) ||
		o.Want.TalosVersion != last.TalosVersion || o.Want.InstallerOf(n.Node) != last.InstallerOf(*n.Last)
}

// Dead returns the workers that the survey has given up on.
func (s *Survey) Dead() []*Node {
	return s.Of(planner.Step{Nodes: slices.DeleteFunc(slices.Clone(s.State.Nodes), func(n planner.Node) bool { return !n.Dead })})
}
