package observe_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func TestADeadWorker(t *testing.T) {
	change := func(s *scene.Scene) {
		for _, n := range s.Nodes[3:] {
			n.Config = scene.ConfigText(plan.Worker, "1.33.4", "env: {A: b}")
			n.Desired = s.Parse(n.Config)
		}
	}
	for name, test := range map[string]struct {
		edit func(*scene.Scene)
		want string
	}{
		"fails no deployment that has nothing for it": {func(*scene.Scene) {}, "done"},
		"holds up no other":                           {change, "configure w-5"},
		"is named once the others have the change": {func(s *scene.Scene) {
			change(s)
			s.Nodes[4].Report.Config = s.Nodes[4].Desired
		}, "leave behind w-4"},
		"is waited for if a rollout has broken it": {func(s *scene.Scene) {
			change(s)
			s.Want.WorkerBatchSize = 1
			nodeobject.BeginChange(&s.View.Nodes[3])
		}, "wait: w-4"},
		"is waited for if it is new": {func(s *scene.Scene) { s.Nodes[3].Last = nil }, "wait: w-4"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := scene.WithWorkers(t, 2)
				s.Nodes[3].Report, s.Nodes[3].Trouble = nil, errors.New("no route to host")
				s.View.Nodes[3].Status.Conditions[0].Status = corev1.ConditionUnknown
				test.edit(s)
				age(s, time.Minute)
				assert.Contains(t, next(s), test.want)
			})
		})
	}
}

func TestAHealthyWorkerIsJudgedAgainWhenItsNodeChanges(t *testing.T) {
	s := scene.New(t)
	worker := &s.View.Nodes[3]
	worker.ResourceVersion = "1"
	require.Equal(t, "done ", next(s))
	worker.ResourceVersion, worker.Status.Conditions[0].Status = "2", corev1.ConditionFalse
	assert.Contains(t, next(s), "wait: w-4")
}

// BenchmarkBookkeeping reboots workers one at a time, on nodes that answer at once. Its target is 60 s for 2,000.
func BenchmarkBookkeeping(b *testing.B) {
	for _, workers := range []int{500, 2000} {
		b.Run(fmt.Sprint(workers, " workers"), func(b *testing.B) {
			for b.Loop() {
				s := scene.WithWorkers(b, workers)
				s.Want.WorkerBatchSize = 1
				for i, n := range s.Nodes[3:] {
					n.Config = scene.ConfigText(plan.Worker, "1.33.4", "env: {A: b}")
					n.Desired, n.Report.BootID = s.Parse(n.Config), n.Name
					s.View.Nodes[3+i].ResourceVersion, s.View.Nodes[3+i].Status.NodeInfo.BootID = "1", n.Name
				}
				for range workers {
					found := s.MustSurvey()
					step := planner.Next(found.State)
					require.Equal(b, planner.Configure, step.Action)
					n := found.Of(step)[0]
					n.Report = new(*n.Report)
					n.Report.Config = n.Desired
				}
				require.Equal(b, "done ", next(s))
			}
		})
	}
}
