package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

const (
	uncordonTimeout = 20 * time.Second
	// dnsPatience is how long the last DNS pod is spared. There may be no room for another.
	dnsPatience = 45 * time.Second
	// lossNoticed is how long Kubernetes may take to give up on a machine that has died.
	lossNoticed = 75 * time.Second
)

// drain evicts a node's pods. It fails rather than override a disruption budget.
func (a *Actor) drain(ctx context.Context, n *observe.Node) error {
	// Only a working kubelet ends evicted pods.
	if n.Object == nil || kube.Lost(n.Object) || !n.Silent() && (n.Blank || !n.Report.Kubelet.Up) {
		return nil
	}
	if err := a.awaitWatches(ctx); err != nil {
		return err
	}
	name, timeout := n.Object.Name, time.Duration(a.Want.DrainTimeout)
	if n.Silent() {
		timeout = max(timeout, lossNoticed)
	}
	d := &drain{Actor: a, node: name, dnsPatience: min(dnsPatience, timeout/2)}
	a.Reporter.Status("draining " + name)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := poll.Until(limited, time.Second, func(ctx context.Context) error {
		object, err := a.Kube.Core.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil || n.Silent() && kube.Lost(object) {
			return kube.UnlessGone(err)
		}
		if err := a.Kube.EditNode(ctx, name, nodeobject.Cordon); err != nil {
			return err
		}
		return d.evictPods(ctx)
	})
	if gaveUp, ok := errors.AsType[*poll.GaveUpError](err); ok && ctx.Err() == nil {
		a.uncordon(ctx, n)
		return fmt.Errorf("%s was not drained within %s, and was left running:\n%w\nLet these pods move, by adding replicas or "+
			"relaxing their disruption budgets, or raise timeouts.drain", name, timeout, gaveUp.Last)
	}
	return err
}

// uncordon gives a node its pods back after a step that failed, unless the node is gone. If it
// cannot, the next run does.
func (a *Actor) uncordon(ctx context.Context, n *observe.Node) {
	if n.Object == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, uncordonTimeout)
	defer cancel()
	_ = poll.Until(ctx, time.Second, func(ctx context.Context) error { return a.Kube.EditNode(ctx, n.Object.Name, nodeobject.Uncordon) })
}

// drain is the emptying of one node.
type drain struct {
	*Actor
	node        string
	dnsPatience time.Duration

	// began is when the cordoned node's pods were first listed, and due holds their ids. A pod that comes later
	// tolerates the cordon, and so would its successors.
	began time.Time
	due   []k8stypes.UID
}

// evictPods asks once for each pod to go, and fails while any is left.
func (d *drain) evictPods(ctx context.Context) error {
	pods, err := d.Kube.Pods(ctx, metav1.NamespaceAll, metav1.ListOptions{FieldSelector: "spec.nodeName=" + d.node})
	if err != nil {
		return err
	}
	if d.began.IsZero() {
		d.began = time.Now()
		for _, pod := range pods {
			d.due = append(d.due, pod.UID)
		}
	}
	var left []error
	for _, pod := range pods {
		if !evictable(pod) || !slices.Contains(d.due, pod.UID) {
			continue
		}
		if err := cmp.Or(d.evictPod(ctx, pod), errors.New("it has not ended yet")); !apierrors.IsNotFound(err) {
			left = append(left, fmt.Errorf("  pod %s/%s: %w", pod.Namespace, pod.Name, err))
		}
	}
	return brief.Join(left)
}

func (d *drain) evictPod(ctx context.Context, pod corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	// Talos gives cluster DNS no disruption budget, and both its pods often start on the first node that is Ready.
	if servesDNS(pod) && time.Since(d.began) < d.dnsPatience {
		d.evicting.Lock()
		defer d.evicting.Unlock()
		all, err := d.dnsPods(ctx)
		if !slices.ContainsFunc(all, func(other corev1.Pod) bool { return servesDNS(other) && other.UID != pod.UID }) {
			return cmp.Or(err, errors.New("no other pod serves cluster DNS yet"))
		}
	}
	return d.Kube.Evict(ctx, pod)
}

// evictable leaves out the pods that belong to the node, and those that have ended.
func evictable(p corev1.Pod) bool {
	for _, owner := range p.OwnerReferences {
		if owner.Kind == "DaemonSet" {
			return false
		}
	}
	_, mirror := p.Annotations[corev1.MirrorPodAnnotationKey]
	return !mirror && p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed
}
