// Package nodeobject edits the labels, taints and cordon that the package keeps on a Kubernetes Node. It is pure.
package nodeobject

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// These annotations are a stored format.
const (
	// MachineAnnotation holds the id of the machine that the Node belongs to.
	MachineAnnotation = plan.LabelPrefix + "machine-id"
	// The next two list what the package has set, and so may remove.
	labelsAnnotation = plan.LabelPrefix + "labels"
	taintsAnnotation = plan.LabelPrefix + "taints"
	// cordonAnnotation marks a cordon as ours, so that a later run lifts it and leaves others' alone.
	cordonAnnotation = plan.LabelPrefix + "cordoned"
	// changingAnnotation lasts from a change until the node is healthy again, so that a later run knows whom it has broken.
	changingAnnotation = plan.LabelPrefix + "changing"
)

// Tidy gives a Node what the program asks for. Only a healthy node is uncordoned.
func Tidy(object *corev1.Node, want desired.Node, healthy bool) {
	setLabels(object, want.Labels)
	setTaints(object, want.Taints)
	annotate(object, MachineAnnotation, want.MachineID)
	if healthy {
		Uncordon(object)
		EndChange(object)
	}
}

// Untidy reports whether [Tidy] would change the Node.
func Untidy(object *corev1.Node, want desired.Node, healthy bool) bool {
	tidied := object.DeepCopy()
	Tidy(tidied, want, healthy)
	return !maps.Equal(tidied.Labels, object.Labels) || !maps.Equal(tidied.Annotations, object.Annotations) ||
		!equality.Semantic.DeepEqual(tidied.Spec, object.Spec)
}

// Cordon keeps new pods off a Node, unless somebody else has done so.
func Cordon(object *corev1.Node) {
	if !object.Spec.Unschedulable {
		object.Spec.Unschedulable = true
		annotate(object, cordonAnnotation, "true")
	}
}

// Uncordon lifts a cordon of ours.
func Uncordon(object *corev1.Node) {
	if _, ours := object.Annotations[cordonAnnotation]; ours {
		object.Spec.Unschedulable = false
		delete(object.Annotations, cordonAnnotation)
	}
}

// BeginChange marks a Node as one that a rollout is about to change.
func BeginChange(object *corev1.Node) { annotate(object, changingAnnotation, "true") }

// EndChange removes that mark.
func EndChange(object *corev1.Node) { annotate(object, changingAnnotation, "") }

// Changing reports whether a rollout has touched the node, and has not seen it healthy since.
func Changing(object *corev1.Node) bool {
	return object.Annotations[changingAnnotation] != "" || object.Annotations[cordonAnnotation] != ""
}

// OwnLabels returns those that the package has set, as the Node has them now.
func OwnLabels(object *corev1.Node) map[string]string {
	labels := map[string]string{}
	for key := range strings.SplitSeq(object.Annotations[labelsAnnotation], ",") {
		if value, found := object.Labels[key]; found {
			labels[key] = value
		}
	}
	return labels
}

func setLabels(object *corev1.Node, wanted map[string]string) {
	for key := range strings.SplitSeq(object.Annotations[labelsAnnotation], ",") {
		delete(object.Labels, key)
	}
	for key, value := range wanted {
		metav1.SetMetaDataLabel(&object.ObjectMeta, key, value)
	}
	annotate(object, labelsAnnotation, strings.Join(slices.Sorted(maps.Keys(wanted)), ","))
}

func setTaints(object *corev1.Node, wanted []plan.Taint) {
	identity := func(t plan.Taint) string { return t.Key + ":" + t.Effect }
	plain := func(t corev1.Taint) plan.Taint {
		return plan.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
	}
	var identities []string
	for _, taint := range wanted {
		identities = append(identities, identity(taint))
	}
	replaceable := append(strings.Split(object.Annotations[taintsAnnotation], ","), identities...)
	object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t corev1.Taint) bool {
		return slices.Contains(replaceable, identity(plain(t))) && !slices.Contains(wanted, plain(t))
	})
	for _, taint := range wanted {
		if !slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return plain(t) == taint }) {
			object.Spec.Taints = append(object.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
		}
	}
	slices.Sort(identities)
	annotate(object, taintsAnnotation, strings.Join(identities, ","))
}

// annotate removes the annotation for an empty value.
func annotate(object *corev1.Node, key, value string) {
	if value == "" {
		delete(object.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, key, value)
	}
}
