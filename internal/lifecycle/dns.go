package lifecycle

import (
	"context"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

const dnsPods = "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-dns"

// spreadDNS moves a pod of cluster DNS if all are on one node. They start on the first that is Ready, and its crash
// would stop DNS until Kubernetes replaced them, over five minutes later.
func (r *rollout) spreadDNS(ctx context.Context, s *survey) error {
	pods, err := r.listPods(ctx, dnsPods)
	pods = slices.DeleteFunc(pods, func(pod kubePod) bool { return pod.Metadata.DeletionTimestamp != "" || !pod.evictable() })
	if err != nil || len(pods) < 2 || slices.ContainsFunc(pods, func(pod kubePod) bool { return pod.Spec.NodeName != pods[0].Spec.NodeName }) {
		return err
	}
	hasRoom := slices.ContainsFunc(s.state.Nodes, func(planned planner.Node) bool {
		object := s.nodes[planned.Address].object
		return object != nil && object.Ready() && !object.Spec.Unschedulable && object.Metadata.Name != pods[0].Spec.NodeName
	})
	if !hasRoom || pods[0].Spec.NodeName == "" {
		return nil
	}
	if err := r.awaitWatches(ctx); err != nil {
		return err
	}
	notServing := slices.IndexFunc(pods, func(pod kubePod) bool { return !pod.servesDNS() })
	return unlessGone(r.requestEviction(ctx, pods[max(0, notServing)]))
}

func (p kubePod) servesDNS() bool {
	return p.Metadata.Namespace == "kube-system" && p.Metadata.Labels["k8s-app"] == "kube-dns" &&
		p.Metadata.DeletionTimestamp == "" && p.Status.Ready()
}
