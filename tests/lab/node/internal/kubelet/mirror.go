package kubelet

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// syncPods finishes the deletion of pods bound to the node, and keeps a mirror of each static pod.
func (k *kubelet) syncPods(ctx context.Context) {
	kube.Loop[corev1.Pod, *corev1.Pod]{
		Collection: kube.PodsOn(k.nodeName()), Log: k.log,
		Wake: host.Changes(ctx, k.host, func(s host.State) []any { return []any{s.Pods, s.Node != nil} }),
		Act: func(bound []*corev1.Pod) (err error) {
			state := k.host.State()
			unmirrored := map[string]*corev1.Pod{}
			for _, static := range state.Pods {
				unmirrored[static.Object.Annotations[corev1.MirrorPodAnnotationKey]] = static.Object
			}
			for _, pod := range bound {
				hash, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
				static := unmirrored[hash]
				delete(unmirrored, hash)
				switch {
				case pod.DeletionTimestamp != nil, isMirror && static == nil:
					err = errors.Join(err, k.client.Delete(ctx, kube.PodPath(pod), pod.ObjectMeta))
				case isMirror:
					err = errors.Join(err, k.updateMirror(ctx, pod, static))
				}
			}
			for _, static := range unmirrored {
				if state.Node != nil {
					err = errors.Join(err, k.createMirror(ctx, static, state.Node))
				}
			}
			return err
		},
	}.Run(ctx, k.client)
}

func (k *kubelet) createMirror(ctx context.Context, static *corev1.Pod, node *corev1.Node) error {
	mirror := static.DeepCopy()
	mirror.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
	return kube.Ignore(http.StatusConflict, k.client.Create(ctx, "/api/v1/namespaces/"+mirror.Namespace+"/pods", mirror))
}

func (k *kubelet) updateMirror(ctx context.Context, mirror, static *corev1.Pod) error {
	status := static.Status
	if kube.PodReady(mirror) == kube.PodReady(static) && equality.Semantic.DeepEqual(mirror.Status.ContainerStatuses, status.ContainerStatuses) {
		return nil
	}
	mirror = mirror.DeepCopy()
	status.QOSClass = mirror.Status.QOSClass
	mirror.Status = *status.DeepCopy()
	return kube.Ignore(http.StatusConflict, k.client.Update(ctx, kube.PodPath(mirror)+"/status", mirror))
}
