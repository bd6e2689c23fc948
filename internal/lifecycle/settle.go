package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// reactionTime lets Talos's controllers derive their resources from a new config, which they do in memory and report
// nowhere. All that takes longer is waited for by its outcome.
const reactionTime = 2 * time.Second

// settle waits until a changed node is as healthy as it was before, now on its new config.
func (r *rollout) settle(ctx context.Context, n *sighting, change string) error {
	if err := pause(ctx, reactionTime); err != nil {
		return err
	}
	upto := map[planner.Health]diagnose.Link{
		planner.Down: diagnose.TalosAPI, planner.Voting: diagnose.Etcd, planner.Serving: diagnose.APIServer, planner.Healthy: r.lastLink(),
	}[n.planned.Health]
	err := diagnose.Wait(ctx, r.goal(upto, fmt.Sprintf("%s to be healthy after %s", n, change), &n.machine), func(ctx context.Context) error {
		if r.look(ctx, &n.machine); n.report == nil {
			return n.trouble
		}
		if n.planned.Health == planner.Down {
			return nil
		}
		if kubeletIsDue(n.surveyed, n.report) {
			return errors.New("the kubelet has not restarted with the node's config")
		}
		var object *cluster.KubeNode
		view := r.viewKubernetes(ctx, []*record{n.record}, func(ctx context.Context) ([]cluster.KubeNode, error) {
			found, err := r.kube.Node(ctx, n.nodeName())
			if err == nil {
				object = &found
			}
			return nil, unlessGone(err)
		})
		if health, why := r.grade(&n.machine, object, view); health < n.planned.Health {
			return why
		}
		// A CNI that Talos does not install is no part of a node's grade. One that worked must work again.
		if n.planned.Health == planner.Healthy && n.object != nil && n.object.Ready() && object != nil && !object.Ready() {
			return fmt.Errorf("the Node is not Ready again: %s", object.ReadyCondition().Message)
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
