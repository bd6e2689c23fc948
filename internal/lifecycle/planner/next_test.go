package planner_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	. "github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// TestMain fixes the seed. Pass -rapid.seed=0 -rapid.checks=N to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "5000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const stepLimit = 400

// run plans and takes steps until nothing more happens, checking each. mishap, if any, comes before each.
func run(t *rapid.T, w *world, mishap func()) Step {
	for range stepLimit {
		if mishap != nil {
			mishap()
		}
		view := w.view()
		step := Next(view)
		t.Logf("%s %s %v", step.Action, step.Component, step.Nodes)
		if slices.Contains([]Action{Done, Wait, Lost, Stop}, step.Action) {
			if w.tick() {
				continue
			}
			return step
		}
		checkOrder(t, w, step)

		hadQuorum, voters, serving := w.quorum(), w.voters(), w.serving()
		w.take(step, oneIn(t, 4, "killed"))
		if hadQuorum && !unavoidable(view, step, voters) {
			require.True(t, w.quorum(), "the step cost etcd its quorum")
			require.True(t, serving == 0 || w.serving() > 0, "the step stopped the last API server")
		}
		if rapid.Bool().Draw(t, "timePasses") {
			w.tick()
		}
	}
	require.FailNow(t, "the rollout does not end")
	return Step{}
}

// unavoidable are the changes that cannot wait for a spare member, and so are at the mercy of a config
// that breaks etcd: any to a lone control plane, and live ones that repair a node or let a third join.
func unavoidable(view State, step Step, voters int) bool {
	if step.Action == Remove || step.Action == RemoveMember {
		return false
	}
	overdue := slices.ContainsFunc(view.Nodes, func(n Node) bool { return n.Overdue })
	subject := step.Nodes[0]
	needed := subject.Health < Serving || voters == 2 && (overdue || subject.Health < Healthy)
	return voters == 1 || needed && step.Action == Configure && subject.Config == Live
}

func checkOrder(t *rapid.T, w *world, step Step) {
	subject := step.Nodes[0]
	require.Zero(t, w.count(func(m *machine) bool { return m.Unannounced && !m.off && !m.unreachable && m.rebooting == 0 }), "a step was taken in spite of drift")
	require.False(t, slices.ContainsFunc(step.Nodes, func(n Node) bool { return n.Intent == Stranger }), "somebody else's member was touched")
	if len(step.Nodes) > 1 {
		require.False(t, slices.ContainsFunc(step.Nodes, func(n Node) bool { return n.ControlPlane }), "control planes go one at a time")
	}
	if step.Action == Remove {
		require.Equal(t, Departing, subject.Intent)
	}
	if step.Action == Remove && !subject.ControlPlane && w.serving() > 0 {
		working := slices.DeleteFunc(slices.Clone(step.Nodes), func(n Node) bool { return !w.find(n).up() || w.find(n).ceiling < Healthy })
		require.LessOrEqual(t, len(working), w.batchSize, "too many working nodes leave at once")
	}
	for _, n := range step.Nodes {
		namesake := w.namesakeOf(n)
		if namesake != nil && step.Action == Join {
			require.True(t, n.ControlPlane && namesake.Membership == NoMember, "two nodes have one name")
		}
		if namesake != nil && step.Action == Remove && n.Health > Down {
			require.False(t, namesake.off, "a node left before its successor answered")
			require.Zero(t, w.count(func(m *machine) bool {
				return m.Intent == Wanted && m.ControlPlane == n.ControlPlane && m.blank && w.namesakeOf(m.Node) == nil
			}), "a second node left before the first one's successor joined")
		}
	}
	if subject.ControlPlane && subject.Health >= Serving && step.Action != Remove {
		// Somebody else's member counts for quorum, but the rollout does not wait for it.
		require.Zero(t, w.count(func(m *machine) bool { return m.Membership == Voter && m.Intent != Stranger && !m.serves() }), "a second control plane was put at risk")
	}
	if !subject.ControlPlane && subject.Health == Healthy && (step.Action == Upgrade || step.Action == Configure && subject.Config == Reboot) {
		down := w.count(func(m *machine) bool { return m.Intent == Wanted && !m.ControlPlane && m.Registered && !m.up() })
		require.LessOrEqual(t, down+len(step.Nodes), w.batchSize, "too many workers are down")
	}
	if step.Action == Advance {
		for _, earlier := range liveconfig.UpgradeOrder[:slices.Index(liveconfig.UpgradeOrder, step.Component)] {
			require.Zero(t, w.count(func(m *machine) bool { return slices.Contains(m.Behind, earlier) }), "%s went before %s", step.Component, earlier)
		}
	}
}

func TestNoStepCostsQuorum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.harm = rapid.SampledFrom([]Health{Healthy, Serving, Voting, Down}).Draw(t, "harm")
		mishaps := rapid.IntRange(0, 4).Draw(t, "mishaps")
		run(t, w, func() {
			if mishaps > 0 && oneIn(t, 5, "mishap") {
				mishaps--
				m := rapid.SampledFrom(w.machines).Draw(t, "victim")
				m.off = !m.off
			}
		})
	})
}

// Machines are changed by hand, drop out of the operator's reach, and return after their removal. run checks each step.
func TestNoStepIsUnannounced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for _, m := range w.machines {
			m.unreachable = m.Intent == Departing && !m.ControlPlane && oneIn(t, 3, "unreachable")
		}
		surprises := rapid.IntRange(1, 3).Draw(t, "surprises")
		last := run(t, w, func() {
			if surprises > 0 && oneIn(t, 3, "surprise") {
				surprises--
				w.surprise(t)
			}
		})
		drifted := w.count(func(m *machine) bool { return m.Unannounced && m.up() && !m.unreachable })
		if drifted > 0 && w.quorum() {
			require.Equal(t, Stop, last.Action)
			require.Len(t, last.Nodes, drifted, "one error names them all")
		}

		for _, m := range w.machines {
			m.Unannounced = false
		}
		require.NotEqual(t, Stop, run(t, w, nil).Action, "a refresh lets it go on")
	})
}

func TestASoundProgramIsReached(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		// Today's config repairs what the old one broke, but only on nodes that stay.
		repairable := w.count(func(m *machine) bool { return m.Membership == Voter && m.up() })
		departing := w.count(func(m *machine) bool { return m.Intent == Departing && m.Membership == Voter })
		w.joinNeedsConfig = w.joinNeedsConfig && departing == 0
		if 2*repairable <= w.voters() {
			require.Contains(t, []Action{Wait, Lost}, run(t, w, nil).Action)
			return
		}
		last := run(t, w, nil)
		if last.Action == Wait && w.voters() == 2 && last.Nodes[0].Config == Reboot && last.Nodes[0].Health < Healthy {
			// On the way down to one, the member that stays can neither reboot nor be left alone.
			require.Equal(t, 1, w.count(func(m *machine) bool { return m.Intent == Wanted && m.ControlPlane }))
			return
		}
		require.Equal(t, Done, last.Action)
		for _, m := range w.machines {
			require.NotEqual(t, Departing, m.Intent)
			require.Equal(t, m.ControlPlane, m.votes())
			require.True(t, m.up() && m.Config == Unchanged && !m.Upgrade && len(m.Behind) == 0 && !m.withdrawn && !m.Stalled)
		}
	})
}

func TestABreakingChangeStopsAtItsFirstNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{batchSize: 1, harm: rapid.SampledFrom([]Health{Serving, Voting, Down}).Draw(t, "harm")}
		change, controlPlanes := rapid.SampledFrom([]Change{Live, Reboot}).Draw(t, "change"), rapid.Bool().Draw(t, "controlPlanes")
		for _, n := range healthyCluster(rapid.SampledFrom([]int{3, 5}).Draw(t, "size"), 4).Nodes {
			if n.Health = Down; n.ControlPlane == controlPlanes {
				n.Config = change
			}
			w.machines = append(w.machines, &machine{Node: n, ceiling: Healthy, hasData: n.ControlPlane})
		}
		require.Equal(t, Wait, run(t, w, nil).Action)
		require.Equal(t, 1, w.count(func(m *machine) bool { return m.ceiling < Healthy }))

		for _, m := range w.machines {
			if m.Config = Unchanged; m.ceiling < Healthy {
				m.Config = change
			}
		}
		w.harm = Healthy
		require.Equal(t, Done, run(t, w, nil).Action, "undoing the change repairs the node")
	})
}
