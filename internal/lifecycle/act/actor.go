// Package act carries out the planner's steps on live nodes, and waits for each to take effect.
package act

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

// Actor takes the steps of one rollout.
type Actor struct {
	*observe.Observer
	sender Sender
	// vipQueueClears is when the VIP's election will have forgotten the nodes that left it.
	vipQueueClears time.Time
	// evicting keeps two drains from each relying on a DNS pod that the other evicts.
	evicting sync.Mutex
}

// New returns an actor on the cluster that an observer follows.
func New(observer *observe.Observer) *Actor {
	return &Actor{Observer: observer, sender: Sender{Fleet: observer.Fleet, Author: observer.Want.Author}}
}

// Take carries out a step, on all of its nodes at once.
func (a *Actor) Take(ctx context.Context, s *observe.Survey, step planner.Step) error {
	if err := a.backUp(ctx, s, step); err != nil {
		return err
	}
	var work func(context.Context, *observe.Survey, *observe.Node) error
	limit := observe.ParallelCalls
	switch step.Action {
	case planner.Join:
		work = a.join
	case planner.Revive:
		work = a.revive
	case planner.Tidy:
		work = a.tidy
	case planner.RemoveMember:
		work = a.removeMember
	case planner.Remove:
		work, limit = a.remove, max(limit, a.Want.WorkerBatchSize)
		if err := a.checkVolumes(ctx, s); err != nil {
			return err
		}
	case planner.Configure:
		work, limit = a.configure, max(limit, a.Want.WorkerBatchSize)
	case planner.Upgrade:
		work, limit = a.upgrade, max(limit, a.Want.WorkerBatchSize)
		if err := a.CheckUpgrades(s); err != nil {
			return err
		}
	case planner.Advance:
		if err := a.checkRemovals(ctx, s, step); err != nil {
			return err
		}
		work = func(ctx context.Context, s *observe.Survey, n *observe.Node) error {
			return a.advance(ctx, s, n, step.Component)
		}
	case planner.Stop:
		return a.DriftError(s, step)
	case planner.LeaveBehind:
		return fmt.Errorf("every other node has the change, but no answer comes from %s; the next deployment brings them along once they are back. "+
			"To deploy without them, list them in rollout.skip", observe.Names(s.Of(step)))
	case planner.TooManyDead:
		return fmt.Errorf("rollout.maxUnavailable: no answer comes from %s, and that leaves no room to take another worker down; "+
			"bring them back, list them in rollout.skip, or raise the limit", observe.Names(s.Of(step)))
	case planner.Clash:
		return fmt.Errorf("%s is the only etcd member, and a new machine has its hostname; give the new machine another", observe.Names(s.Of(step)))
	default:
		return errLost
	}
	return observe.Each(s.Of(step), limit, func(n *observe.Node) error {
		if changes := []planner.Action{planner.Configure, planner.Upgrade, planner.Advance}; slices.Contains(changes, step.Action) {
			return a.marked(ctx, n, func() error { return work(ctx, s, n) })
		}
		return work(ctx, s, n)
	})
}

// marked leaves a mark on the Node of a worker that a change has broken, even if the run is killed. Without it, each
// rerun would take the last victim for a dead machine, and break another.
func (a *Actor) marked(ctx context.Context, n *observe.Node, change func() error) error {
	if n.ControlPlane() || n.Object == nil || n.Planned.Health == planner.Down {
		return change()
	}
	edit := func(edit func(*corev1.Node)) error {
		return a.callKubernetes(ctx, "the Node "+n.Object.Name+" to be marked", func(ctx context.Context) error {
			return a.Kube.EditNode(ctx, n.Object.Name, edit)
		})
	}
	if err := edit(nodeobject.BeginChange); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return edit(nodeobject.EndChange)
}

var errLost = errors.New("no control plane has etcd data, so the cluster's state is lost, and nothing was started over it. " +
	"If a control plane that has the data is only switched off, start it. Otherwise set recovery.snapshot to an etcd snapshot " +
	"to restore the cluster, or recovery.startEmpty to begin with an empty one. Recovery runs when its settings change: " +
	"if they are still there from an earlier time, change them, or deploy once without them")

// Finish follows the last step.
func (a *Actor) Finish(ctx context.Context, s *observe.Survey) error {
	if dead := s.Dead(); len(dead) > 0 {
		a.Warn("no answer comes from %s, for which this deployment had no change", observe.Names(dead))
	}
	if err := a.Settle(ctx, s); err != nil {
		return err
	}
	if err := a.spreadDNS(ctx, s); err != nil {
		a.Warn("the pods of cluster DNS may all be on one node, and none could be moved: %v", err)
	}
	return a.syncManifests(ctx, s)
}

// Settle waits for what only this run knows of, since the next may begin at once.
func (a *Actor) Settle(ctx context.Context, s *observe.Survey) error {
	if len(s.Members()) < 2 {
		return nil
	}
	return a.awaitVIPQueue(ctx)
}

// callKubernetes repeats a call until it works, unless the API server finds it invalid.
func (a *Actor) callKubernetes(ctx context.Context, what string, call func(context.Context) error) error {
	return diagnose.Wait(ctx, a.Goal(diagnose.Endpoint, what), func(ctx context.Context) error {
		err := call(ctx)
		if kube.StatusCode(err) == http.StatusUnprocessableEntity {
			return poll.Permanent(err)
		}
		return err
	})
}
