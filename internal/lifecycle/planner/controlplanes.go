package planner

import "slices"

func repairControlPlane(s State) *Step {
	broken := s.where(func(n Node) bool {
		return n.ready() && n.ControlPlane && n.Health < Healthy && needsConfig(n) && s.mayDisturb(n, needsReboot(n))
	})
	return do(Configure, first(1, worstFirst(broken)))
}

func requireQuorum(s State) *Step {
	if s.Quorum {
		return nil
	}
	mayHaveData := s.where(func(n Node) bool {
		return n.ControlPlane && !n.Empty && (n.Intent == Wanted || n.Presence == Present)
	})
	if len(mayHaveData) == 0 {
		return &Step{Action: Lost, Nodes: s.where(Node.wantedControlPlane)}
	}
	return s.waitFor(nil)
}

// removeDeadMember comes before any join: etcd admits nobody while a voter is unreachable. Removing
// a member that does not vote never costs quorum.
func removeDeadMember(s State) *Step {
	return do(RemoveMember, first(1, s.where(func(n Node) bool {
		if n.Membership == NoMember || n.Intent == Stranger || n.ControlPlane && n.Health > Down {
			return false
		}
		// A learner with no data may be the machine's own, added a moment ago. One from an earlier boot bars it for good.
		outlivedItsMachine := n.Presence == Blank || n.Empty && (n.Membership == Voter || n.Overdue)
		return n.Intent == Departing || outlivedItsMachine
	})))
}

func joinControlPlane(s State) *Step {
	isOutside := func(n Node) bool { return n.wantedControlPlane() && n.Membership != Voter && !s.nameIsTaken(n) }
	outside := s.where(isOutside)
	if len(outside) == 0 {
		return nil
	}
	blockers := s.where(func(n Node) bool {
		joining := isOutside(n) && n.Presence != Blank
		return joining || n.Membership == Voter && n.Health == Down
	})
	if len(blockers) > 0 {
		return s.waitFor(blockers)
	}
	return do(Join, outside[:1])
}

func removeControlPlane(s State) *Step {
	departing := worstFirst(s.where(func(n Node) bool { return n.Intent == Departing && n.Membership == Voter }))
	if len(departing) == 0 {
		return nil
	}
	return s.leave(departing[0])
}

// leave lets a working member go once those that stay are at least as healthy, and a majority.
func (s State) leave(n Node) *Step {
	others := s.otherVoters(n)
	weaker := slices.DeleteFunc(slices.Clone(others), func(o Node) bool { return o.Intent != Wanted || o.Health >= n.Health })
	if len(weaker) > 0 || !s.Kubernetes {
		return s.waitFor(weaker)
	}
	if voting(others) < majority(len(others)) {
		return s.waitFor(s.unhealthyVoters())
	}
	return do(Remove, []Node{n})
}

// configureControlPlaneLive goes before joins, since a new control plane may be unable to join until
// the others have the desired config. A cluster with no member to spare first gives the join its chance.
func configureControlPlaneLive(s State) *Step {
	voters := s.where(func(n Node) bool { return n.Membership == Voter })
	if len(voters) < 3 && !slices.ContainsFunc(s.Nodes, func(n Node) bool { return n.Overdue }) {
		return nil
	}
	step := s.changeControlPlane(Configure, func(n Node) bool { return n.Config == Live }, never)
	if step == nil || step.Action == Wait {
		return nil
	}
	return step
}

func configureControlPlane(s State) *Step {
	return s.changeControlPlane(Configure, needsConfig, needsReboot)
}

func upgradeControlPlane(s State) *Step {
	step := s.changeControlPlane(Upgrade, needsUpgrade, always)
	if step == nil || step.Action == Wait || step.Nodes[0].Health == Down {
		return step
	}
	// Talos refuses while any member is down, and a node that serves must be drained first.
	down := s.where(func(n Node) bool { return n.Membership == Voter && n.Health == Down })
	if len(down) > 0 || step.Nodes[0].Health >= Serving && !s.Kubernetes {
		return s.waitFor(down)
	}
	return step
}

// changeControlPlane picks the least healthy control plane that needs a change and may have it.
func (s State) changeControlPlane(action Action, needs, reboots func(Node) bool) *Step {
	pending := worstFirst(s.where(func(n Node) bool { return n.ready() && n.ControlPlane && needs(n) }))
	if len(pending) == 0 {
		return nil
	}
	for _, n := range pending {
		if s.mayDisturb(n, reboots(n)) {
			return do(action, []Node{n})
		}
	}
	return s.waitFor(s.unhealthyVoters())
}

// mayDisturb is the health gate. Any change may break a node, so one that serves is touched only
// while no other member is worse off; that is what stops a bad change at its first victim. One that
// does not serve has only its vote to lose.
func (s State) mayDisturb(n Node, reboots bool) bool {
	if n.Health < Serving && !reboots || !s.Quorum || n.Membership != Voter {
		return true
	}
	// A member that looks down may only be slow, so the others must make a majority all the same.
	others := s.otherVoters(n)
	if n.Health >= Serving && slices.ContainsFunc(others, func(o Node) bool { return o.Intent != Stranger && o.Health < n.Health }) {
		return false
	}
	switch {
	case len(others) == 0:
		return true // A lone control plane can only be changed with an outage.
	case len(others) == 1 && !reboots:
		return voting(others) == 1
	default:
		return voting(others) >= majority(len(others)+1)
	}
}

func (s State) otherVoters(n Node) []Node {
	return s.where(func(o Node) bool { return o.Membership == Voter && o.Address != n.Address })
}

func (s State) unhealthyVoters() []Node {
	return s.where(func(n Node) bool { return n.Membership == Voter && n.Health < Healthy })
}

func voting(nodes []Node) (count int) {
	for _, n := range nodes {
		if n.ControlPlane && n.Health >= Voting {
			count++
		}
	}
	return count
}

func majority(voters int) int { return voters/2 + 1 }
