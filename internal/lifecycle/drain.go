package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// cordonAnnotation marks a cordon as ours, so that a later run lifts it and leaves others' alone.
	cordonAnnotation = plan.LabelPrefix + "cordoned"
	mirrorAnnotation = "kubernetes.io/config.mirror"
	// dnsPatience is how long the last DNS pod is spared. There may be no room for another.
	dnsPatience = 45 * time.Second
	// lossNoticed is how long Kubernetes may take to give up on a machine that has died.
	lossNoticed = 75 * time.Second
)

// drain evicts a node's pods. It fails rather than override a disruption budget.
func (r *rollout) drain(ctx context.Context, n *sighting) error {
	// Only a working kubelet ends evicted pods.
	if n.object == nil || n.object.Lost() || !n.silent() && (n.blank || !n.report.Kubelet.Up) {
		return nil
	}
	if err := r.awaitWatches(ctx); err != nil {
		return err
	}
	name, timeout := n.object.Metadata.Name, time.Duration(r.want.DrainTimeout)
	if n.silent() {
		timeout = max(timeout, lossNoticed)
	}
	d := &drain{rollout: r, node: name, dnsPatience: min(dnsPatience, timeout/2)}
	r.reporter.Status("draining " + name)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := cluster.Poll(limited, time.Second, func(ctx context.Context) error {
		object, err := r.kube.Node(ctx, name)
		if err != nil || n.silent() && object.Lost() {
			return unlessGone(err)
		}
		if err := r.cordon(ctx, object); err != nil {
			return unlessGone(err)
		}
		return d.evictPods(ctx)
	})
	if gaveUp, ok := errors.AsType[*cluster.GaveUpError](err); ok && ctx.Err() == nil {
		r.uncordon(ctx, n)
		return fmt.Errorf("%s was not drained within %s, and was left running:\n%w\nLet these pods move, by adding replicas or "+
			"relaxing their disruption budgets, or raise timeouts.drain", name, timeout, gaveUp.Last)
	}
	return err
}

func (r *rollout) cordon(ctx context.Context, object cluster.KubeNode) error {
	if object.Spec.Unschedulable {
		return nil
	}
	patch := newNodePatch(object)
	patch.Metadata.Annotations[cordonAnnotation], patch.Spec.Unschedulable = new("true"), new(true)
	return r.kube.Patch(ctx, cluster.NodePath(object.Metadata.Name), cluster.MergePatch, patch, nil)
}

// uncordon gives a node its pods back after a step that failed, unless the node is gone. If it
// cannot, the next run does.
func (r *rollout) uncordon(ctx context.Context, n *sighting) {
	if n.object == nil {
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

// drain is the emptying of one node.
type drain struct {
	*rollout
	node        string
	dnsPatience time.Duration

	// began is when the cordoned node's pods were first listed, and due holds their ids. A pod that comes later
	// tolerates the cordon, and so would its successors.
	began time.Time
	due   []string
}

// evictPods asks once for each pod to go, and fails while any is left.
func (d *drain) evictPods(ctx context.Context) error {
	pods, err := d.listPods(ctx, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+d.node))
	if err != nil {
		return err
	}
	if d.began.IsZero() {
		d.began = time.Now()
		for _, pod := range pods {
			d.due = append(d.due, pod.Metadata.UID)
		}
	}
	var left []error
	for _, pod := range pods {
		if !pod.evictable() || !slices.Contains(d.due, pod.Metadata.UID) {
			continue
		}
		if err := cmp.Or(d.evictPod(ctx, pod), errors.New("it has not ended yet")); !cluster.IsNotFound(err) {
			left = append(left, fmt.Errorf("  pod %s/%s: %w", pod.Metadata.Namespace, pod.Metadata.Name, err))
		}
	}
	return joinFew(left)
}

func (d *drain) evictPod(ctx context.Context, pod kubePod) error {
	if pod.Metadata.DeletionTimestamp != "" {
		return nil
	}
	// Talos gives cluster DNS no disruption budget, and both its pods often start on the first node that is Ready.
	if pod.servesDNS() && time.Since(d.began) < d.dnsPatience {
		d.evicting.Lock()
		defer d.evicting.Unlock()
		all, err := d.listPods(ctx, dnsPods)
		if !slices.ContainsFunc(all, func(other kubePod) bool { return other.servesDNS() && other.Metadata.UID != pod.Metadata.UID }) {
			return cmp.Or(err, errors.New("no other pod serves cluster DNS yet"))
		}
	}
	return d.requestEviction(ctx, pod)
}

func (r *rollout) requestEviction(ctx context.Context, pod kubePod) error {
	about := cluster.KubeMetadata{Namespace: pod.Metadata.Namespace, Name: pod.Metadata.Name}
	return r.kube.Create(ctx, fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", about.Namespace, about.Name),
		map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": about}, nil)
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
