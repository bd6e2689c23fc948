package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// reactionTime lets Talos's controllers derive their resources from a new config, which they do in memory and report
// nowhere. All that takes longer is waited for by its outcome.
const reactionTime = 2 * time.Second

// awaitHealthy waits until a changed node is as healthy as it was before, now on its new config.
func (a *Actor) awaitHealthy(ctx context.Context, n *observe.Node, change string) error {
	if err := poll.Pause(ctx, reactionTime); err != nil {
		return err
	}
	upTo := map[planner.Health]diagnose.Stage{
		planner.Down: diagnose.TalosAPI, planner.Voting: diagnose.Etcd, planner.Serving: diagnose.APIServer, planner.Healthy: a.LastStage(),
	}[n.Planned.Health]
	err := diagnose.Wait(ctx, a.Goal(upTo, fmt.Sprintf("%s to be healthy after %s", n, change), n), func(ctx context.Context) error {
		if a.Look(ctx, n); n.Report == nil {
			return n.Trouble
		}
		if n.Planned.Health == planner.Down {
			return nil
		}
		if kubeletIsDue(n.Surveyed, n.Report) {
			return errors.New("the kubelet has not restarted with the node's config")
		}
		health, object, why := a.Regrade(ctx, n)
		if health < n.Planned.Health {
			return why
		}
		// A CNI that Talos does not install is no part of a node's grade. One that worked must work again.
		if n.Planned.Health == planner.Healthy && n.Object != nil && kube.Ready(n.Object) && object != nil && !kube.Ready(object) {
			return fmt.Errorf("the Node is not Ready again: %s", kube.ReadyCondition(object).Message)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe rollout stopped at %s, and the nodes after it were not changed. Correct or undo the edit, and deploy again", err, n)
	}
	return err
}

// kubeletIsDue reports whether the kubelet still runs as it did before its settings changed.
func kubeletIsDue(before, now *probe.Report) bool {
	return now.Kubelet.Up && now.Kubelet.Settings != before.Kubelet.Settings && now.Kubelet.Started.Equal(before.Kubelet.Started)
}
