package act

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

func (a *Actor) dnsPods(ctx context.Context) ([]corev1.Pod, error) {
	return a.Kube.Pods(ctx, metav1.NamespaceSystem, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
}

// spreadDNS moves a pod of cluster DNS if all are on one node. They start on the first that is Ready, and its crash
// would stop DNS until Kubernetes replaced them, over five minutes later.
func (a *Actor) spreadDNS(ctx context.Context, s *observe.Survey) error {
	pods, err := a.dnsPods(ctx)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || !evictable(pod) })
	if err != nil || len(pods) < 2 || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != pods[0].Spec.NodeName }) {
		return err
	}
	hasRoom := slices.ContainsFunc(s.State.Nodes, func(planned planner.Node) bool {
		object := s.Nodes[planned.Address].Object
		return object != nil && kube.Ready(object) && !object.Spec.Unschedulable && object.Name != pods[0].Spec.NodeName
	})
	if !hasRoom || pods[0].Spec.NodeName == "" {
		return nil
	}
	if err := a.awaitWatches(ctx); err != nil {
		return err
	}
	notServing := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return !servesDNS(pod) })
	return kube.UnlessGone(a.Kube.Evict(ctx, pods[max(0, notServing)]))
}

func servesDNS(p corev1.Pod) bool {
	return p.Namespace == metav1.NamespaceSystem && p.Labels["k8s-app"] == "kube-dns" &&
		p.DeletionTimestamp == nil && kube.PodReady(p.Status)
}
