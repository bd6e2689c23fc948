package planner

// vacateRules take a node out with no successor in its place, so every node that stays must be whole.
var vacateRules = []rule{requireQuorum, awaitThoseThatStay, removeDeadMember, removeDeadNodes, removeControlPlane, removeWorkers}

// NextToVacate is [Next] for a run that only takes the departing node out, and changes no other.
func NextToVacate(s State) Step { return firstStep(s, vacateRules) }

func awaitThoseThatStay(s State) *Step {
	unready := s.where(func(n Node) bool {
		return n.Intent == Wanted && (n.Health < Healthy || n.Unadopted || n.ControlPlane && n.Membership != Voter)
	})
	controlPlaneLeaves := s.count(func(n Node) bool { return n.Intent == Departing && n.Membership == Voter }) > 0
	if len(unready) > 0 || !s.Kubernetes || controlPlaneLeaves && s.count(Node.wantedControlPlane) < 2 {
		return s.waitFor(unready)
	}
	return nil
}
