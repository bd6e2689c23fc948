// Package lifecycle brings live nodes to what a program asks for. It knows nothing of Pulumi.
//
// A rollout is a loop over three packages: observe reads the cluster, planner picks one step, and act takes it.
// Nothing is remembered between runs, so an interrupted one resumes.
package lifecycle

import (
	"context"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/act"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
)

// Rollout brings a bootstrapped cluster to the wanted members, configs and versions, and returns once it is healthy.
// It stops with an [observe.DriftError] rather than do what the step from the past to want does not imply.
func Rollout(ctx context.Context, want desired.Cluster, past observe.Past, reporter diagnose.Reporter) (observe.Findings, error) {
	err := tryBackups(ctx, want)
	if err == nil && len(observe.RotatedAPIs(want.Access)) > 0 {
		past, err = rotate(ctx, want, past, reporter)
		reporter = announcing{reporter, dropping}
	}
	if err == nil {
		past.Unerased, err = rollOut(ctx, want, past, reporter)
	}
	return observe.Findings{Unerased: past.Unerased}, err
}

// tryBackups lets a bad folder or bucket fail the deployment that names it, and not a later one that needs it.
func tryBackups(ctx context.Context, want desired.Cluster) error {
	if want.BackupDirectory != "" {
		if err := snapshot.TryDirectory(snapshot.LocalPath(want.BackupDirectory)); err != nil {
			return fmt.Errorf("backup.directory: %w; name a folder that can be written to", err)
		}
	}
	if want.Bucket != nil {
		if err := want.Bucket.Try(ctx); err != nil {
			return fmt.Errorf("backup.url: %w", err)
		}
	}
	return nil
}

func rollOut(ctx context.Context, want desired.Cluster, past observe.Past, reporter diagnose.Reporter) ([]observe.Unerased, error) {
	observer, err := observe.New(want, past, reporter)
	if err != nil {
		return past.Unerased, err
	}
	defer observer.Close()
	r := rollout{observer, act.New(observer), planner.Next}
	s, err := r.run(ctx)
	if err == nil {
		err = r.actor.Finish(ctx, s)
	}
	return observer.Unerased(), err
}

type rollout struct {
	observer *observe.Observer
	actor    *act.Actor
	next     func(planner.State) planner.Step
}

// run observes, plans and acts until the planner has nothing left to do, and returns the last survey.
func (r rollout) run(ctx context.Context) (*observe.Survey, error) {
	var last planner.Step
	for repeats := 0; ; {
		s, step, err := r.awaitStep(ctx)
		if err != nil || step.Action == planner.Done {
			return s, err
		}
		if repeats++; !reflect.DeepEqual(step, last) {
			last, repeats = step, 1
		}
		if repeats > act.MaxRepeats {
			return nil, withoutEffect(step.Action, s.Of(step))
		}
		if err := r.actor.Take(ctx, s, step); err != nil {
			return nil, err
		}
	}
}

func withoutEffect(action planner.Action, nodes []*observe.Node) error {
	if action == planner.Join {
		return act.NotInstalled(nodes...)
	}
	return fmt.Errorf("the %s step has had no effect on %s %d times; check that nothing else manages the node",
		action, observe.Names(nodes), act.MaxRepeats)
}

// awaitStep returns the next step that does something, waiting for as long as the planner says to.
func (r rollout) awaitStep(ctx context.Context) (s *observe.Survey, step planner.Step, err error) {
	replan := func(ctx context.Context) (err error) {
		if s, err = r.observer.Survey(ctx); err == nil {
			step = r.next(s.State)
			s.MarkStale(step)
		}
		return err
	}
	deadlines, doubted := map[netip.Addr]time.Time{}, ""
	for err = replan(ctx); err == nil; {
		switch {
		case step.Action == planner.Wait:
			// The wait starts afresh for each node that heads it, but a node that flaps gains no time.
			head := step.Nodes[0].Address
			if deadlines[head].IsZero() {
				deadlines[head] = time.Now().Add(r.observer.Timeout)
			}
			goal, quorum := r.observer.Goal(r.observer.LastStage(), observe.Names(s.Of(step))+" to be healthy", s.Of(step)...), s.State.Quorum
			goal.Timeout = max(time.Until(deadlines[head]).Round(time.Second), time.Second)
			err = diagnose.Wait(ctx, goal, func(ctx context.Context) error {
				if err := replan(ctx); err != nil {
					return err
				}
				quorum = s.State.Quorum
				if step.Action != planner.Wait || step.Nodes[0].Address != head {
					return nil
				}
				return s.Troubles(step)
			})
			if err != nil && !quorum && ctx.Err() == nil {
				err = fmt.Errorf("%s\n%w", r.actor.SaveSurvivors(ctx), err)
			} else if err != nil && ctx.Err() == nil && r.isOldWorker(head) {
				err = fmt.Errorf("%w\nTo deploy without a worker that is broken for reasons of its own, list it in rollout.skip", err)
			}
		case s.InDoubt(step):
			if subjects := observe.Names(s.Of(step)); subjects != doubted {
				doubted = subjects
				r.observer.Reporter.Status("checking whether " + subjects + " will recover")
			}
			if err = poll.Pause(ctx, time.Second); err == nil {
				err = replan(ctx)
			}
		default:
			return s, step, nil
		}
	}
	return nil, step, err
}

func (r rollout) isOldWorker(address netip.Addr) bool {
	last := r.observer.Past.Last
	return last != nil && slices.ContainsFunc(last.Nodes, func(n desired.Node) bool { return n.Address == address && !n.ControlPlane() })
}
