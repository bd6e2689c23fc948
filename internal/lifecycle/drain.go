package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// cordonAnnotation marks a cordon as ours, so that a later run lifts it and leaves others' alone.
	cordonAnnotation = plan.LabelPrefix + "cordoned"
	mirrorAnnotation = "kubernetes.io/config.mirror"
)

// drain evicts a node's pods. It fails rather than override a disruption budget.
func (r *rollout) drain(ctx context.Context, n *sighting) error {
	// Only a working kubelet ends evicted pods.
	if n.object == nil || n.report == nil || !n.report.KubeletUp || n.object.ReadyCondition().Status == "Unknown" {
		return nil
	}
	name, timeout := n.object.Metadata.Name, time.Duration(r.want.DrainTimeout)
	r.reporter.Status("draining " + name)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := cluster.Poll(limited, time.Second, func(ctx context.Context) error {
		if err := r.cordon(ctx, name); err != nil {
			return unlessGone(err)
		}
		return r.evictPods(ctx, name)
	})
	if gaveUp, ok := errors.AsType[*cluster.GaveUpError](err); ok && ctx.Err() == nil {
		r.uncordon(ctx, n)
		return fmt.Errorf("%s was not drained within %s, and was left running:\n%w\nLet these pods move, by adding replicas or "+
			"relaxing their disruption budgets, or raise timeouts.drain", name, timeout, gaveUp.Last)
	}
	return err
}

func (r *rollout) cordon(ctx context.Context, name string) error {
	object, err := r.kube.Node(ctx, name)
	if err != nil || object.Spec.Unschedulable {
		return err
	}
	patch := newNodePatch(object)
	patch.Metadata.Annotations[cordonAnnotation], patch.Spec.Unschedulable = new("true"), new(true)
	return r.kube.Patch(ctx, cluster.NodePath(name), cluster.MergePatch, patch, nil)
}

// uncordon gives a node its pods back after a step that failed, unless the node is gone. If it
// cannot, the next run does.
func (r *rollout) uncordon(ctx context.Context, n *sighting) {
	if n.object == nil || n.report == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	name := n.object.Metadata.Name
	_ = cluster.Poll(ctx, time.Second, func(ctx context.Context) error {
		object, err := r.kube.Node(ctx, name)
		if patch := newNodePatch(object); err == nil && patch.liftCordon(object) {
			err = r.kube.Patch(ctx, cluster.NodePath(name), cluster.MergePatch, patch, nil)
		}
		return unlessGone(err)
	})
}

// evictPods asks once for each pod to go, and fails while any is left.
func (r *rollout) evictPods(ctx context.Context, name string) error {
	pods, err := r.listPods(ctx, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+name))
	if err != nil {
		return err
	}
	var left []error
	for _, pod := range pods {
		if !pod.evictable() {
			continue
		}
		about := cluster.KubeMetadata{Namespace: pod.Metadata.Namespace, Name: pod.Metadata.Name}
		var err error
		if pod.Metadata.DeletionTimestamp == "" {
			err = r.kube.Create(ctx, fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", about.Namespace, about.Name),
				map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": about}, nil)
		}
		if err == nil {
			err = errors.New("it has not ended yet")
		}
		if !cluster.IsNotFound(err) {
			left = append(left, fmt.Errorf("  pod %s/%s: %w", about.Namespace, about.Name, err))
		}
	}
	return joinFew(left)
}

// evictable leaves out the pods that belong to the node, and those that have ended.
func (p kubePod) evictable() bool {
	for _, owner := range p.Metadata.OwnerReferences {
		if owner.Kind == "DaemonSet" {
			return false
		}
	}
	_, mirror := p.Metadata.Annotations[mirrorAnnotation]
	return !mirror && p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed"
}
