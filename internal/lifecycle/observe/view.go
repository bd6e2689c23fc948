package observe

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

const viewTimeout = 20 * time.Second

// View is what the Kubernetes API says, unless Err is set.
type View struct {
	Err   error
	Nodes []corev1.Node
	// Mirrors are the mirror pods of the control plane's components, and of the pods that shut the metadata service, by name.
	Mirrors map[string]*corev1.Pod
	// Servers are the addresses behind the kubernetes Service. An API server adds its own once it is ready.
	Servers []netip.Addr
}

// view reads what it takes to judge some nodes. With a name, it reads only what concerns the Node of that name.
func (o *Observer) view(ctx context.Context, nodes []*Node, name string) View {
	ctx, cancel := context.WithTimeout(ctx, viewTimeout)
	defer cancel()
	view, err := o.readView(ctx, nodes, name)
	if err != nil {
		return View{Err: fmt.Errorf("the Kubernetes API does not answer: %w", err)}
	}
	return view
}

func (o *Observer) readView(ctx context.Context, nodes []*Node, name string) (view View, err error) {
	var whichNodes, whichPods string
	if name != "" {
		whichNodes, whichPods = "metadata.name="+name, "spec.nodeName="+name
	}
	listed, err := o.Kube.Core.Nodes().List(ctx, metav1.ListOptions{FieldSelector: whichNodes})
	if err != nil {
		return view, err
	}
	view.Nodes, view.Mirrors = listed.Items, map[string]*corev1.Pod{}

	hasControlPlane := slices.ContainsFunc(nodes, (*Node).ControlPlane)
	for _, pods := range []struct {
		matter bool
		labels string
	}{
		{hasControlPlane, "k8s-app in (kube-apiserver,kube-controller-manager,kube-scheduler)"},
		{slices.ContainsFunc(nodes, (*Node).shutsMetadata), "app.kubernetes.io/name=" + machineconfig.MetadataPod},
	} {
		if !pods.matter {
			continue
		}
		mirrors, err := o.Kube.Pods(ctx, metav1.NamespaceSystem, metav1.ListOptions{LabelSelector: pods.labels, FieldSelector: whichPods})
		if err != nil {
			return view, err
		}
		for i := range mirrors {
			view.Mirrors[mirrors[i].Name] = &mirrors[i]
		}
	}
	if hasControlPlane {
		view.Servers, err = o.apiServers(ctx)
	}
	return view, err
}

func (o *Observer) apiServers(ctx context.Context) (servers []netip.Addr, err error) {
	slice, err := o.Kube.EndpointSlices.EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return nil, kube.UnlessGone(err)
	}
	for _, endpoint := range slice.Endpoints {
		for _, text := range endpoint.Addresses {
			if address, err := netip.ParseAddr(text); err == nil {
				servers = append(servers, address)
			}
		}
	}
	return servers, nil
}

// mirrorOf returns nil for a static pod that has no mirror.
func (v View) mirrorOf(report *probe.Report, pod string) *corev1.Pod {
	return v.Mirrors[pod+"-"+report.Name]
}

// isTakenUp reports whether the kubelet has taken up this version of a static pod, which it does only once the one
// before has ended.
func isTakenUp(p *corev1.Pod, pod probe.StaticPod) bool {
	for key, version := range pod.Annotations {
		if p.Annotations[key] != version {
			return false
		}
	}
	return true
}
