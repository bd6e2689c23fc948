package lifecycle

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

const viewTimeout = 20 * time.Second

// kubeView is what the Kubernetes API says, unless err is set.
type kubeView struct {
	err   error
	nodes []cluster.KubeNode
	// mirrors are the mirror pods of the control plane's components.
	mirrors []kubePod
	// servers are the addresses behind the kubernetes Service. An API server adds its own once it is ready.
	servers []netip.Addr
}

type kubePod struct {
	Metadata struct {
		cluster.KubeMetadata
		DeletionTimestamp string `json:"deletionTimestamp"`
		OwnerReferences   []struct {
			Kind string `json:"kind"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		NodeName string `json:"nodeName"`
	} `json:"spec"`
	Status probe.PodStatus `json:"status"`
}

func (r *rollout) listPods(ctx context.Context, path string) ([]kubePod, error) {
	var list struct {
		Items []kubePod `json:"items"`
	}
	err := r.kube.Get(ctx, path, &list)
	return list.Items, err
}

// viewKubernetes reads what it takes to judge some nodes.
func (r *rollout) viewKubernetes(ctx context.Context, records []*record, nodes func(context.Context) ([]cluster.KubeNode, error)) (view kubeView) {
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	view.nodes, view.err = nodes(ctx)
	if view.err == nil && slices.ContainsFunc(records, func(rec *record) bool { return rec.controlPlane() }) {
		view.err = r.viewControlPlanes(ctx, &view)
	}
	if view.err != nil {
		return kubeView{err: fmt.Errorf("the Kubernetes API does not answer: %w", view.err)}
	}
	return view
}

func (r *rollout) viewControlPlanes(ctx context.Context, view *kubeView) (err error) {
	view.mirrors, err = r.listPods(ctx, "/api/v1/namespaces/kube-system/pods?labelSelector="+
		url.QueryEscape("k8s-app in (kube-apiserver,kube-controller-manager,kube-scheduler)"))
	if err != nil {
		return err
	}
	var slice struct {
		Endpoints []struct {
			Addresses []netip.Addr `json:"addresses"`
		} `json:"endpoints"`
	}
	err = r.kube.Get(ctx, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes", &slice)
	for _, endpoint := range slice.Endpoints {
		view.servers = append(view.servers, endpoint.Addresses...)
	}
	return unlessGone(err)
}

// mirrorOf returns nil for a static pod that has no mirror.
func (v kubeView) mirrorOf(report *probe.Report, pod probe.StaticPod) *kubePod {
	i := slices.IndexFunc(v.mirrors, func(p kubePod) bool { return p.Metadata.Name == string(pod.Component)+"-"+report.Name })
	if i < 0 {
		return nil
	}
	return &v.mirrors[i]
}

// mirrors reports whether the kubelet has taken up this version of a static pod, which it does only once the one
// before has ended.
func (p *kubePod) mirrors(pod probe.StaticPod) bool {
	for key, version := range pod.Annotations {
		if p.Metadata.Annotations[key] != version {
			return false
		}
	}
	return true
}

func unlessGone(err error) error {
	if cluster.IsNotFound(err) {
		return nil
	}
	return err
}
