package controlplane

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

const (
	nodeMonitorPeriod = 10 * time.Second
	nodeGracePeriod   = 50 * time.Second
)

// monitorNodes marks silent nodes Unknown, keeps the condition taints true, and deletes the pods of deleted nodes.
func (c *controllers) monitorNodes(ctx context.Context) {
	ticker := time.NewTicker(nodeMonitorPeriod)
	defer ticker.Stop()
	var known []*corev1.Node
	kube.Loop[corev1.Node, *corev1.Node]{
		Collection: kube.Collection{Path: "/api/v1/nodes"}, Log: c.log, Wake: ticker.C,
		Act: func(nodes []*corev1.Node) error {
			heard, err := c.lastHeard(ctx)
			if err != nil {
				return err
			}
			for _, node := range nodes {
				silent := time.Since(c.watchingSince) > nodeGracePeriod && time.Since(heard[node.Name]) > nodeGracePeriod &&
					time.Since(kube.NodeReady(node).LastHeartbeatTime.Time) > nodeGracePeriod
				err = errors.Join(err, kube.Ignore(http.StatusConflict, c.tend(ctx, node.DeepCopy(), silent)))
			}
			for _, old := range known {
				if !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return node.Name == old.Name }) {
					err = errors.Join(err, c.eachPodOn(ctx, old.Name, c.deletePod))
				}
			}
			if err == nil {
				known = nodes
			}
			return err
		},
	}.Run(ctx, c.client)
}

func (c *controllers) lastHeard(ctx context.Context) (map[string]time.Time, error) {
	var leases coordinationv1.LeaseList
	err := c.client.Get(ctx, "/apis/coordination.k8s.io/v1/namespaces/"+corev1.NamespaceNodeLease+"/leases", &leases)
	if err != nil || c.watchingSince.IsZero() {
		c.watchingSince = time.Now()
	}
	heard := map[string]time.Time{}
	for _, lease := range leases.Items {
		if lease.Spec.RenewTime != nil {
			heard[lease.Name] = lease.Spec.RenewTime.Time
		}
	}
	return heard, err
}

func (c *controllers) tend(ctx context.Context, node *corev1.Node, silent bool) error {
	path, ready := "/api/v1/nodes/"+node.Name, kube.NodeReady(node).Status
	if silent && ready != corev1.ConditionUnknown {
		for i := range node.Status.Conditions {
			condition := &node.Status.Conditions[i]
			condition.Status, condition.LastTransitionTime = corev1.ConditionUnknown, metav1.Now()
			condition.Reason, condition.Message = "NodeStatusUnknown", "Kubelet stopped posting node status."
		}
		return errors.Join(c.eachPodOn(ctx, node.Name, c.markNotReady), c.client.Update(ctx, path+"/status", node))
	}
	changed := false
	for key, wanted := range map[string]bool{
		corev1.TaintNodeNotReady:      ready == corev1.ConditionFalse,
		corev1.TaintNodeUnreachable:   ready == corev1.ConditionUnknown,
		corev1.TaintNodeUnschedulable: node.Spec.Unschedulable,
	} {
		hasKey := func(taint corev1.Taint) bool { return taint.Key == key }
		if wanted == slices.ContainsFunc(node.Spec.Taints, hasKey) {
			continue
		}
		changed, node.Spec.Taints = true, slices.DeleteFunc(node.Spec.Taints, hasKey)
		if wanted {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	if !changed {
		return nil
	}
	return c.client.Update(ctx, path, node)
}

func (c *controllers) markNotReady(ctx context.Context, pod *corev1.Pod) error {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	return c.client.Update(ctx, kube.PodPath(pod)+"/status", pod)
}

func (c *controllers) deletePod(ctx context.Context, pod *corev1.Pod) error {
	return c.client.Delete(ctx, kube.PodPath(pod), pod.ObjectMeta)
}

func (c *controllers) eachPodOn(ctx context.Context, node string, act func(context.Context, *corev1.Pod) error) error {
	var pods corev1.PodList
	err := c.client.Get(ctx, kube.PodsOn(node).URL(), &pods)
	for _, pod := range pods.Items {
		err = errors.Join(err, act(ctx, &pod))
	}
	return err
}
