package kubelet

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

const (
	cordonTimeout = time.Minute
	drainTimeout  = 5 * time.Minute
)

// marks is what Talos itself puts on the Node. Taints map a key to "value:effect" or "effect".
type marks struct {
	Labels, Annotations, Taints map[string]string
	Cordon, Uncordon            bool
}

func marksOf(s host.State, image machine.Image) marks {
	settings := s.Config.Machine()
	m := marks{Labels: settings.NodeLabels(), Annotations: settings.NodeAnnotations(), Taints: settings.NodeTaints()}
	if s.IsControlPlane() {
		m.Labels = host.With(m.Labels, constants.LabelNodeRoleControlPlane, "")
		if !s.Config.Cluster().ScheduleOnControlPlanes() {
			m.Taints = host.With(m.Taints, constants.LabelNodeRoleControlPlane, string(corev1.TaintEffectNoSchedule))
		}
	}
	if image.Schematic != "" {
		m.Annotations = host.With(m.Annotations, constants.K8sExtensionPrefix+"schematic", image.Schematic)
	}
	m.Cordon = s.Stage == runtime.MachineStageUpgrading || s.Stage == runtime.MachineStageResetting ||
		s.Stage == runtime.MachineStageShuttingDown
	m.Uncordon = s.Stage == runtime.MachineStageBooting || s.Stage == runtime.MachineStageRunning
	return m
}

// TendNode keeps the state's Node current, and applies the config's labels, annotations and taints to it. A worker
// does so with the kubelet's rights and in a single update, so one forbidden label or taint blocks everything,
// cordoning included.
func TendNode(ctx context.Context, h *host.Host) {
	type inputs struct {
		Name             string
		Kubelet, Updater kube.Access
	}
	want := func(s host.State) (inputs, bool) {
		access, joined := kube.AsKubelet(s)
		in := inputs{Name: s.Kubelet.NodeName, Kubelet: access, Updater: access}
		if s.IsControlPlane() {
			in.Updater = kube.AsAdmin(kube.Localhost(s.Config), s.Config)
		}
		return in, joined
	}
	host.Supervise(ctx, h, want, func(ctx context.Context, in inputs) {
		updater := in.Updater.Connect(ctx)
		kube.Loop[corev1.Node, *corev1.Node]{
			Collection: nodeNamed(in.Name), Log: log.Default(),
			Wake: host.Changes(ctx, h, func(s host.State) marks { return marksOf(s, h.Image) }),
			Act: func(nodes []*corev1.Node) error {
				publishNode(h, nodes)
				if len(nodes) == 0 {
					return nil
				}
				node := nodes[0].DeepCopy()
				if marksOf(h.State(), h.Image).apply(node); equality.Semantic.DeepEqual(node, nodes[0]) {
					return nil
				}
				return kube.Ignore(http.StatusConflict, updater.Update(ctx, nodesPath+"/"+node.Name, node))
			},
		}.Run(ctx, in.Kubelet.Connect(ctx))
	})
}

func publishNode(h *host.Host, nodes []*corev1.Node) {
	var (
		own      *corev1.Node
		statuses []resource.Resource
	)
	for _, own = range nodes {
		statuses = append(statuses, host.Filled(k8s.NewNodeStatus(k8s.NamespaceName, own.Name), k8s.NodeStatusSpec{
			Nodename: own.Name, NodeReady: kube.NodeReady(own).Status == corev1.ConditionTrue,
			Unschedulable: own.Spec.Unschedulable, Labels: own.Labels, Annotations: own.Annotations,
		}))
	}
	h.Resources.Replace(k8s.NewNodeStatus(k8s.NamespaceName, ""), statuses)
	h.Update(func(s *host.State) { s.Node = own })
}

func (m marks) apply(node *corev1.Node) {
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	if node.Annotations == nil {
		node.Annotations = map[string]string{}
	}
	applyOwned(node, constants.AnnotationOwnedLabels, node.Labels, m.Labels)
	applyOwned(node, constants.AnnotationOwnedAnnotations, node.Annotations, m.Annotations)
	m.applyTaints(node)

	// Talos lifts only a cordon of its own, so one set through Kubernetes outlives a reboot.
	_, cordonedByTalos := node.Annotations[constants.AnnotationCordonedKey]
	switch {
	case m.Cordon && !node.Spec.Unschedulable:
		node.Spec.Unschedulable = true
		node.Annotations[constants.AnnotationCordonedKey] = constants.AnnotationCordonedValue
	case m.Uncordon && node.Spec.Unschedulable && cordonedByTalos:
		node.Spec.Unschedulable = false
		delete(node.Annotations, constants.AnnotationCordonedKey)
	}
}

func (m marks) applyTaints(node *corev1.Node) {
	before := map[string]string{}
	for _, taint := range node.Spec.Taints {
		before[taint.Key] = strings.TrimPrefix(taint.Value+":"+string(taint.Effect), ":")
	}
	wanted, after := map[string]string{}, maps.Clone(before)
	for key, text := range m.Taints {
		wanted[key] = strings.TrimPrefix(text, ":")
	}
	applyOwned(node, constants.AnnotationOwnedTaints, after, wanted)

	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return before[taint.Key] != after[taint.Key] })
	for key, text := range after {
		if text != before[key] {
			colon := strings.LastIndex(text, ":")
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: text[:max(colon, 0)], Effect: corev1.TaintEffect(text[colon+1:])})
		}
	}
}

// applyOwned brings entries to what is wanted, touching only those that Talos set, as listed in an annotation.
func applyOwned(node *corev1.Node, annotation string, entries, wanted map[string]string) {
	var owned, nowOwned []string
	_ = json.Unmarshal([]byte(node.Annotations[annotation]), &owned) // Without the annotation, nothing is owned.
	for _, key := range owned {
		delete(entries, key)
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, taken := entries[key]; !taken || value == wanted[key] {
			entries[key], nowOwned = wanted[key], append(nowOwned, key)
		}
	}
	delete(node.Annotations, annotation)
	if list, err := json.Marshal(nowOwned); err == nil && len(nowOwned) > 0 {
		node.Annotations[annotation] = string(list)
	}
}

// Drain waits for the cordon that the machine's stage calls for, and evicts the node's pods. As in Talos, it skips
// mirror, DaemonSet and unmanaged pods, and a pod that will not go is no failure.
func Drain(ctx context.Context, h *host.Host) error {
	state := h.State()
	access, joined := kube.AsKubelet(state)
	if !joined {
		return nil
	}
	cordoning, cancel := context.WithTimeout(ctx, cordonTimeout)
	defer cancel()
	if !h.Await(cordoning, func(s host.State) bool { return s.Node != nil && s.Node.Spec.Unschedulable }) {
		return errors.New("the node was not cordoned in time")
	}

	ctx, cancel = context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	client := access.Connect(ctx)
	var pods corev1.PodList
	if err := client.Get(ctx, kube.PodsOn(state.Kubelet.NodeName).URL(), &pods); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind != "DaemonSet" && owner.Kind != "Node" {
			host.Retry(ctx, log.Default(), "evicting "+pod.Name, func() error { return evict(ctx, client, &pod) })
		}
	}
	h.Record(machine.Drained, "")
	return nil
}

// evict succeeds only once the pod is gone.
func evict(ctx context.Context, client *kube.Client, pod *corev1.Pod) error {
	eviction := map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": map[string]string{"name": pod.Name}}
	err := client.Create(ctx, kube.PodPath(pod)+"/eviction", &eviction)
	if err == nil {
		return errors.New("it is still terminating")
	}
	if kube.Code(err) == http.StatusForbidden {
		return nil // A node loses its right to a pod when the pod is gone.
	}
	return kube.Ignore(http.StatusNotFound, err)
}
