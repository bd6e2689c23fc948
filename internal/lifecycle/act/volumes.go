package act

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// discardAnnotation is the user's consent, on a Node, to the loss of its local volumes.
const discardAnnotation = plan.LabelPrefix + "discard-volumes"

// livesOn goes by the values alone, since each local driver has a key of its own for the node's name.
func livesOn(volume corev1.PersistentVolume, node *corev1.Node) bool {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil {
		return false
	}
	names := []string{node.Name, node.Labels[corev1.LabelHostname]}
	namesNode := func(requirement corev1.NodeSelectorRequirement) bool {
		return requirement.Operator == corev1.NodeSelectorOpIn && len(requirement.Values) == 1 && slices.Contains(names, requirement.Values[0])
	}
	terms := affinity.Required.NodeSelectorTerms
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), namesNode)
	})
}

// checkVolumes refuses, before the first node leaves, to destroy any machine that holds the data of a claim.
func (a *Actor) checkVolumes(ctx context.Context, s *observe.Survey) error {
	if a.Want.Disposal == desired.KeepData {
		return checkLockedVolumes(s)
	}
	var volumes *corev1.PersistentVolumeList
	err := diagnose.Wait(ctx, a.Goal(diagnose.Kubelet, "the list of persistent volumes"), func(ctx context.Context) (err error) {
		volumes, err = a.Kube.Core.PersistentVolumes().List(ctx, metav1.ListOptions{})
		return err
	})
	if err != nil {
		return err
	}
	var refusals []error
	for _, planned := range s.State.Nodes {
		n := s.Nodes[planned.Address]
		if !mustKeepData(n) {
			continue
		}
		var held []string
		for _, v := range volumes.Items {
			if v.Status.Phase == corev1.VolumeBound && v.Spec.ClaimRef != nil && livesOn(v, n.Object) {
				held = append(held, fmt.Sprintf("%s (claim %s/%s)", v.Name, v.Spec.ClaimRef.Namespace, v.Spec.ClaimRef.Name))
			}
		}
		if len(held) > 0 {
			refusals = append(refusals, fmt.Errorf("%s was not removed, since its disk holds the data of %s; move the data and delete the claims, "+
				"or give it up with `kubectl annotate node %[1]s %[3]s=true`", n.Object.Name, brief.List(held, brief.Shown), discardAnnotation))
		}
	}
	return brief.Join(refusals)
}

func mustKeepData(n *observe.Node) bool {
	return n.Intent == planner.Departing && !n.Blank && n.Object != nil && n.Object.Annotations[discardAnnotation] != "true"
}

// checkLockedVolumes refuses to erase a config together with which the key to the machine's data would go.
func checkLockedVolumes(s *observe.Survey) error {
	var refusals []error
	for _, planned := range s.State.Nodes {
		if n := s.Nodes[planned.Address]; mustKeepData(n) && n.Report != nil && n.Report.Config.LocksToState() {
			refusals = append(refusals, fmt.Errorf("%s was not removed, since erasing its config would leave its volumes with lockToState unreadable; "+
				"copy the data off, and give it up with `kubectl annotate node %[1]s %s=true`", n.Object.Name, discardAnnotation))
		}
	}
	return brief.Join(refusals)
}
