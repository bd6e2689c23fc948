package controlplane

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// workloadPeriod is how soon a workload's counts follow a change of the nodes.
const workloadPeriod = 2 * time.Second

const (
	daemonSets  = "daemonsets"
	deployments = "deployments"
)

// talosWorkloads keep counts of zero, since Talos's health checks would go on to look for their pods.
var talosWorkloads = []string{"kube-system/kube-flannel", "kube-system/kube-proxy", "kube-system/coredns"}

type workload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas int
		Selector metav1.LabelSelector
		Template corev1.PodTemplateSpec
	}
	Status workloadStatus
}

// workloadStatus has the fields of both kinds. Zeros are written too, so that a patch clears a count.
type workloadStatus struct {
	ObservedGeneration int64 `json:"observedGeneration"`

	Replicas          int `json:"replicas"`
	UpdatedReplicas   int `json:"updatedReplicas"`
	ReadyReplicas     int `json:"readyReplicas"`
	AvailableReplicas int `json:"availableReplicas"`

	DesiredNumberScheduled int `json:"desiredNumberScheduled"`
	UpdatedNumberScheduled int `json:"updatedNumberScheduled"`
	NumberReady            int `json:"numberReady"`
	NumberAvailable        int `json:"numberAvailable"`
}

func (w *workload) isTalos() bool { return slices.Contains(talosWorkloads, w.Namespace+"/"+w.Name) }

func (w *workload) collection(kind string) string {
	return "/apis/apps/v1/namespaces/" + w.Namespace + "/" + kind
}

// countPods gives each workload of a kind the counts that its pods would reach. It makes no pod.
func (c *controllers) countPods(kind string) func(context.Context) {
	return func(ctx context.Context) {
		ticker := time.NewTicker(workloadPeriod)
		defer ticker.Stop()
		kube.Loop[workload, *workload]{
			Collection: kube.Collection{Path: "/apis/apps/v1/" + kind}, Log: c.log, Wake: ticker.C,
			Act: func(workloads []*workload) (err error) {
				var nodes corev1.NodeList
				if slices.ContainsFunc(workloads, func(w *workload) bool { return !w.isTalos() }) {
					if err := c.client.Get(ctx, "/api/v1/nodes", &nodes); err != nil {
						return err
					}
				}
				for _, w := range workloads {
					err = errors.Join(err, kube.Ignore(http.StatusNotFound, c.count(ctx, kind, w, workloads, nodes.Items)))
				}
				return err
			},
		}.Run(ctx, c.client)
	}
}

func (c *controllers) count(ctx context.Context, kind string, w *workload, all []*workload, nodes []corev1.Node) error {
	status, pod := workloadStatus{ObservedGeneration: w.Generation}, &w.Spec.Template.Spec
	fitting := slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return !fits(pod, &node, kind == daemonSets) })
	running := slices.DeleteFunc(slices.Clone(fitting), func(node corev1.Node) bool {
		return !starts(pod, &node) || kind == daemonSets && hostPortTaken(w, all, &node)
	})
	settled := w.Status.ObservedGeneration == w.Generation && w.Status.AvailableReplicas+w.Status.NumberAvailable > 0
	if w.isTalos() || !settled && len(running) > 0 && !c.admitted(ctx, w) {
		running = nil
	}
	switch {
	case w.isTalos():
	case kind == daemonSets:
		status.DesiredNumberScheduled, status.UpdatedNumberScheduled = len(fitting), len(fitting)
		status.NumberReady, status.NumberAvailable = len(running), len(running)
	default:
		status.Replicas, status.UpdatedReplicas = w.Spec.Replicas, w.Spec.Replicas
		status.ReadyReplicas = min(len(running), 1) * w.Spec.Replicas
		status.AvailableReplicas = status.ReadyReplicas
	}
	if len(running) > 0 {
		if err := c.actFor(ctx, w, running, nodes); err != nil {
			return err
		}
	}
	if status == w.Status {
		return nil
	}
	if kind == deployments && !w.isTalos() {
		if err := c.keepReplicaSet(ctx, w, status); err != nil {
			return err
		}
	}
	return c.client.Patch(ctx, w.collection(kind)+"/"+w.Name+"/status", object{"status": status})
}

// admitted reports whether the workload's images can be pulled, and the API server would take its pods. A refusal,
// such as Pod Security's, becomes an event.
func (c *controllers) admitted(ctx context.Context, w *workload) bool {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: w.Name + "-"}, Spec: *w.Spec.Template.Spec.DeepCopy()}
	err := c.client.Create(ctx, "/api/v1/namespaces/"+w.Namespace+"/pods?dryRun=All", pod)
	for _, container := range w.Spec.Template.Spec.Containers {
		err = errors.Join(err, c.pull(container.Image))
	}
	if err != nil {
		events := "/api/v1/namespaces/" + w.Namespace + "/events"
		event := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Name: w.Name + "." + string(w.UID)},
			InvolvedObject: corev1.ObjectReference{Namespace: w.Namespace, Name: w.Name, UID: w.UID},
			Type:           corev1.EventTypeWarning, Reason: "FailedCreate", Message: strings.TrimSpace(err.Error()), LastTimestamp: metav1.Now(),
		}
		if kube.Code(c.client.Create(ctx, events, event)) == http.StatusConflict {
			_ = c.client.Patch(ctx, events+"/"+event.Name, object{"message": event.Message}) // Events may be lost.
		}
	}
	return err == nil
}

// keepReplicaSet gives a Deployment the one ReplicaSet by which Helm judges it.
func (c *controllers) keepReplicaSet(ctx context.Context, w *workload, status workloadStatus) error {
	path := w.collection("replicasets")
	if err := c.client.DeleteAll(ctx, path+"?fieldSelector=metadata.name%3D"+w.Name); err != nil {
		return err
	}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "Deployment", Name: w.Name, UID: w.UID, Controller: new(true)}
	err := c.client.Create(ctx, path, &object{
		"metadata": metav1.ObjectMeta{Name: w.Name, Labels: w.Spec.Template.Labels, OwnerReferences: []metav1.OwnerReference{owner}},
		"spec":     object{"replicas": w.Spec.Replicas, "selector": w.Spec.Selector, "template": w.Spec.Template},
	})
	if err != nil {
		return err
	}
	status.ObservedGeneration = 1
	return c.client.Patch(ctx, path+"/"+w.Name+"/status", object{"status": status})
}
