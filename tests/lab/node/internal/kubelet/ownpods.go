package kubelet

import (
	"cmp"
	"context"
	"io"
	"log"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// RunOwnPods keeps the config's machine.pods running until ctx ends. They have a status and a mirror, but no program.
func RunOwnPods(ctx context.Context, h *host.Host) {
	type inputs struct {
		Manifests []map[string]any
		NodeName  string
		NodeIPs   []netip.Addr
	}
	want := func(s host.State) (inputs, bool) {
		return inputs{s.Config.Machine().Pods(), s.Kubelet.NodeName, s.Kubelet.NodeIPs}, s.Kubelet.NodeName != ""
	}
	idle := func(ctx context.Context, _ *host.Host, _ corev1.Container, _ io.Writer, _ func()) error {
		<-ctx.Done()
		return nil
	}
	host.Supervise(ctx, h, want, func(wanted context.Context, in inputs) {
		var pods sync.WaitGroup
		for _, fields := range in.Manifests {
			manifest := &corev1.Pod{}
			if err := k8sruntime.DefaultUnstructuredConverter.FromUnstructured(fields, manifest); err != nil || len(manifest.Spec.Containers) == 0 {
				log.Printf("the kubelet ignores a static pod that is not valid: %v", err)
				continue
			}
			manifest.Namespace = cmp.Or(manifest.Namespace, metav1.NamespaceDefault)
			pods.Go(func() { newStaticPod(h, manifest, in.NodeName, in.NodeIPs[0]).run(ctx, wanted, idle) })
		}
		pods.Wait()
	})
}
