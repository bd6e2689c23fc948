package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// discardAnnotation is the user's consent, on a Node, to the loss of its local volumes.
const discardAnnotation = plan.LabelPrefix + "discard-volumes"

// kubeVolume is the part of a PersistentVolume that says where its data lies.
type kubeVolume struct {
	Metadata cluster.KubeMetadata `json:"metadata"`
	Spec     struct {
		ClaimRef     cluster.KubeMetadata `json:"claimRef"`
		NodeAffinity struct {
			Required struct {
				Terms []selectorTerm `json:"nodeSelectorTerms"`
			} `json:"required"`
		} `json:"nodeAffinity"`
	} `json:"spec"`
	Status struct {
		Phase string `json:"phase"`
	} `json:"status"`
}

type selectorTerm struct {
	Expressions []requirement `json:"matchExpressions"`
	Fields      []requirement `json:"matchFields"`
}

type requirement struct {
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// livesOn goes by the values alone, since each local driver has a key of its own for the node's name.
func (v kubeVolume) livesOn(node cluster.KubeNode) bool {
	names := []string{node.Metadata.Name, node.Metadata.Labels["kubernetes.io/hostname"]}
	namesNode := func(r requirement) bool {
		return r.Operator == "In" && len(r.Values) == 1 && slices.Contains(names, r.Values[0])
	}
	terms := v.Spec.NodeAffinity.Required.Terms
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(term selectorTerm) bool {
		return !slices.ContainsFunc(slices.Concat(term.Expressions, term.Fields), namesNode)
	})
}

// checkVolumes refuses, before the first node leaves, to destroy any machine that holds the data of a claim.
func (r *rollout) checkVolumes(ctx context.Context, s *survey) error {
	if r.want.Disposal == KeepData {
		return s.checkLockedVolumes()
	}
	var volumes struct {
		Items []kubeVolume `json:"items"`
	}
	err := diagnose.Wait(ctx, r.goal(diagnose.Kubelet, "the list of persistent volumes"), func(ctx context.Context) error {
		return r.kube.Get(ctx, "/api/v1/persistentvolumes", &volumes)
	})
	if err != nil {
		return err
	}
	var refusals []error
	for _, planned := range s.state.Nodes {
		n := s.nodes[planned.Address]
		if !n.mustKeepData() {
			continue
		}
		var held []string
		for _, v := range volumes.Items {
			if v.Status.Phase == "Bound" && v.livesOn(*n.object) {
				held = append(held, fmt.Sprintf("%s (claim %s/%s)", v.Metadata.Name, v.Spec.ClaimRef.Namespace, v.Spec.ClaimRef.Name))
			}
		}
		if len(held) > 0 {
			refusals = append(refusals, fmt.Errorf("%s was not removed, since its disk holds the data of %s; move the data and delete the claims, "+
				"or give it up with `kubectl annotate node %[1]s %[3]s=true`", n.object.Metadata.Name, listFew(held, namesShown), discardAnnotation))
		}
	}
	return joinFew(refusals)
}

func (n *sighting) mustKeepData() bool {
	return n.intent == planner.Departing && !n.blank && n.object != nil && n.object.Metadata.Annotations[discardAnnotation] != "true"
}

// checkLockedVolumes refuses to erase a config together with which the key to the machine's data would go.
func (s *survey) checkLockedVolumes() error {
	var refusals []error
	for _, planned := range s.state.Nodes {
		if n := s.nodes[planned.Address]; n.mustKeepData() && n.report != nil && n.report.Config.LocksToState() {
			refusals = append(refusals, fmt.Errorf("%s was not removed, since erasing its config would leave its volumes with lockToState unreadable; "+
				"copy the data off, and give it up with `kubectl annotate node %[1]s %s=true`", n.object.Metadata.Name, discardAnnotation))
		}
	}
	return joinFew(refusals)
}
