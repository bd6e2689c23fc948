package planner

import "slices"

// A namesake is the one node that leaves before its successor joins: Talos would evict the old member by its name,
// and two kubelets would share a Node.

// replaceControlPlane comes after joins, so that each successor is in etcd before the next member makes way.
func replaceControlPlane(s State) *Step {
	inTheWay := worstFirst(s.where(func(n Node) bool {
		return n.Intent == Departing && n.Namesake.IsValid() && n.works() && (n.ControlPlane || s.namesakeOf(n).ControlPlane)
	}))
	if len(inTheWay) == 0 {
		return nil
	}
	if step := s.awaitSuccessors(); step != nil {
		return step
	}
	switch old := inTheWay[0]; {
	case old.Membership == Voter && len(s.otherVoters(old)) == 0:
		return do(Clash, inTheWay[:1])
	case old.Membership == Voter:
		return s.leave(old)
	case !s.Kubernetes:
		return s.waitFor(nil)
	default:
		return do(Remove, inTheWay[:1])
	}
}

// awaitSuccessors keeps every working namesake until all successors answer, so a mistyped address costs no node.
func (s State) awaitSuccessors() *Step {
	return do(Wait, s.where(func(n Node) bool { return n.Intent == Wanted && n.Presence == Absent && s.nameIsTaken(n) }))
}

func (s State) nameIsTaken(n Node) bool { return n.Namesake.IsValid() && s.namesakeOf(n).works() }

func (s State) namesakeOf(n Node) Node {
	if i := slices.IndexFunc(s.Nodes, func(other Node) bool { return other.Address == n.Namesake }); i >= 0 {
		return s.Nodes[i]
	}
	return Node{}
}

func (n Node) works() bool { return n.Membership == Voter || n.Health > Down }
