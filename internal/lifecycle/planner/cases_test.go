package planner_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

func healthyCluster(controlPlanes, workers int) State {
	s := State{Quorum: true, Kubernetes: true, WorkerBatchSize: 1}
	for i := range controlPlanes + workers {
		n := Node{Address: netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), Presence: Present, Health: Healthy, Registered: true}
		if i < controlPlanes {
			n.ControlPlane, n.Membership = true, Voter
		}
		s.Nodes = append(s.Nodes, n)
	}
	return s
}

func TestNext(t *testing.T) {
	blank := func(n *Node) {
		*n = Node{Address: n.Address, ControlPlane: true, Presence: Blank, Empty: true, Namesake: n.Namesake}
	}
	for name, test := range map[string]struct {
		controlPlanes int
		edit          func(s *State, n []Node)
		action        Action
		node          int
	}{
		"a namesake leaves before its successor joins": {4, func(_ *State, n []Node) {
			n[1].Intent, n[1].Namesake, n[3].Namesake = Departing, n[3].Address, n[1].Address
			blank(&n[3])
		}, Remove, 1},
		"the only member cannot make way for its namesake": {2, func(_ *State, n []Node) {
			n[0].Intent, n[0].Namesake, n[1].Namesake = Departing, n[1].Address, n[0].Address
			blank(&n[1])
		}, Clash, 0},
		"otherwise the new member joins first": {4, func(_ *State, n []Node) {
			n[0].Intent = Departing
			blank(&n[3])
		}, Join, 3},
		"the VIP's holder is changed last": {3, func(_ *State, n []Node) {
			n[0].HoldsVIP, n[0].Config, n[1].Config = true, Live, Live
		}, Configure, 1},
		"a member whose machine was made anew is evicted": {3, func(_ *State, n []Node) { n[2].Health, n[2].Empty = Down, true }, RemoveMember, 2},
		"a learner that has no data yet is left to join": {3, func(_ *State, n []Node) {
			n[2].Health, n[2].Empty, n[2].Membership = Down, true, Learner
		}, Wait, 2},
		"a learner that never started is evicted": {3, func(_ *State, n []Node) {
			n[2].Health, n[2].Empty, n[2].Membership, n[2].Overdue = Down, true, Learner, true
		}, RemoveMember, 2},
		"a dead stranger is never evicted, and counts against quorum": {3, func(_ *State, n []Node) {
			n[0].Upgrade, n[2].Intent, n[2].Health = true, Stranger, Down
		}, Wait, 2},
		"no member leaves another alone with a dead stranger": {3, func(_ *State, n []Node) {
			n[1].Intent, n[2].Intent, n[2].Health = Departing, Stranger, Down
		}, Wait, 2},
		"a config that the old Talos refuses waits for the upgrade": {3, func(_ *State, n []Node) {
			n[0].Config, n[0].Upgrade = Refused, true
		}, Upgrade, 0},
		"a config reaches nodes while the Kubernetes API is out of reach": {3, func(s *State, n []Node) {
			s.Kubernetes = false
			for i := range n {
				n[i].Health, n[i].Config = Serving, Live
			}
		}, Configure, 0},
		"no data anywhere is a lost cluster": {3, func(s *State, n []Node) {
			s.Quorum = false
			for i := range n {
				blank(&n[i])
			}
		}, Lost, 0},
		"a silent control plane may still have the data": {3, func(s *State, n []Node) {
			s.Quorum = false
			for i := range n {
				blank(&n[i])
			}
			n[1].Presence, n[1].Empty = Absent, false
		}, Wait, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := healthyCluster(test.controlPlanes, 0)
			test.edit(&s, s.Nodes)
			step := Next(s)
			assert.Equal(t, test.action, step.Action)
			assert.Equal(t, s.Nodes[test.node], step.Nodes[0])
		})
	}
}

func TestWorkersHearOfTheNewControlPlanesBeforeAnOldOneLeaves(t *testing.T) {
	s := healthyCluster(4, 2)
	s.Nodes[0].Intent, s.Nodes[4].Config = Departing, Live
	assert.Equal(t, Step{Action: Configure, Nodes: s.Nodes[4:5]}, Next(s))

	s.Nodes[5].Health = Down
	assert.Equal(t, Remove, Next(s).Action, "a broken worker holds up no control plane")
}

func TestALiveChangeSpreadsFasterAsItProvesItself(t *testing.T) {
	s := healthyCluster(3, 500)
	for i := 3; i < len(s.Nodes); i++ {
		s.Nodes[i].Config = Live
	}
	var batches []int
	next := 3
	for step := Next(s); step.Action == Configure; step = Next(s) {
		batches = append(batches, len(step.Nodes))
		for range step.Nodes {
			s.Nodes[next].Config = Unchanged
			next++
		}
	}
	assert.Equal(t, []int{1, 1, 2, 4, 8, 16, 32, 32}, batches[:8])
	assert.Len(t, batches, 21)
}

func TestDeadWorkersTakeRoomFromABatch(t *testing.T) {
	s := healthyCluster(3, 10)
	s.WorkerBatchSize, s.MaxUnavailable = 3, 3
	for i := 3; i < len(s.Nodes); i++ {
		s.Nodes[i].Config = Reboot
	}
	for dead, want := range []int{3, 2, 1} {
		assert.Len(t, Next(s).Nodes, want)
		s.Nodes[3+dead] = Node{Address: s.Nodes[3+dead].Address, Registered: true, Dead: true, Misses: true}
	}
	assert.Equal(t, Step{Action: TooManyDead, Nodes: s.Nodes[3:6]}, Next(s))
}

func TestNextToVacate(t *testing.T) {
	for name, test := range map[string]struct {
		controlPlanes int
		edit          func(n []Node)
		want          Action
	}{
		"a control plane leaves a whole cluster":       {3, func(n []Node) { n[0].Intent = Departing }, Remove},
		"but not while the one before it is a learner": {3, func(n []Node) { n[1].Intent, n[0].Membership = Departing, Learner }, Wait},
		"nor a single member behind":                   {2, func(n []Node) { n[0].Intent = Departing }, Wait},
		"a worker waits for the one before it":         {3, func(n []Node) { n[4].Intent, n[3].Health = Departing, Serving }, Wait},
		"and for that one's cloud controller":          {3, func(n []Node) { n[4].Intent, n[3].Unadopted = Departing, true }, Wait},
		"no other node is changed":                     {3, func(n []Node) { n[0].Config, n[3].Upgrade, n[4].Untidy = Reboot, true, true }, Done},
	} {
		s := healthyCluster(test.controlPlanes, 2)
		test.edit(s.Nodes)
		assert.Equal(t, test.want, NextToVacate(s).Action, name)
	}
}
