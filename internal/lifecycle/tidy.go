package lifecycle

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// These annotations on a Node are a stored format. The first two list what we set, and so may remove.
const (
	labelsAnnotation  = plan.LabelPrefix + "labels"
	taintsAnnotation  = plan.LabelPrefix + "taints"
	machineAnnotation = plan.LabelPrefix + "machine-id"
)

// nodePatch is a merge patch, in which nil removes a key. It applies only to the version it was made from.
type nodePatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Unschedulable *bool                `json:"unschedulable,omitempty"`
		Taints        *[]cluster.KubeTaint `json:"taints,omitempty"`
	} `json:"spec"`
}

func newNodePatch(object cluster.KubeNode) *nodePatch {
	p := &nodePatch{}
	p.Metadata.ResourceVersion = object.Metadata.ResourceVersion
	p.Metadata.Labels, p.Metadata.Annotations = map[string]*string{}, map[string]*string{}
	return p
}

// tidy deletes the Nodes that a machine has outlived, and corrects its own.
func (r *rollout) tidy(ctx context.Context, _ *survey, n *sighting) error {
	if err := r.deleteNodes(ctx, n.leftovers); err != nil {
		return err
	}
	if n.report != nil && n.report.Kubelet.Up && slices.Contains(n.leftovers, n.nodeName()) {
		// The kubelet had taken the old Node for its own. If this fails, the node is revived later.
		_, _ = r.talos.Node(n.Address).ServiceRestart(ctx, &machineapi.ServiceRestartRequest{Id: "kubelet"})
	}
	if n.object == nil {
		return nil
	}
	name := n.object.Metadata.Name
	return r.callKubernetes(ctx, "the labels and taints of "+name+" to be set", func(ctx context.Context) error {
		object, err := r.kube.Node(ctx, name)
		if patch := tidyPatch(n.Node, object, n.planned.Health == planner.Healthy); err == nil && patch != nil {
			err = r.kube.Patch(ctx, cluster.NodePath(name), cluster.MergePatch, patch, nil)
		}
		return unlessGone(err)
	})
}

func (r *rollout) deleteNodes(ctx context.Context, names []string) error {
	for _, name := range names {
		err := r.callKubernetes(ctx, "the Node "+name+" to be deleted", func(ctx context.Context) error {
			return unlessGone(r.kube.Delete(ctx, cluster.NodePath(name)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// callKubernetes repeats a call until it works, unless the API server finds it invalid.
func (r *rollout) callKubernetes(ctx context.Context, what string, call func(context.Context) error) error {
	return diagnose.Wait(ctx, r.goal(diagnose.Endpoint, what), func(ctx context.Context) error {
		err := call(ctx)
		if cluster.StatusCode(err) == http.StatusUnprocessableEntity {
			return cluster.Permanent(err)
		}
		return err
	})
}

// tidyPatch returns what a Node lacks, or nil. Only a healthy node is uncordoned.
func tidyPatch(want cluster.Node, object cluster.KubeNode, healthy bool) *nodePatch {
	p := newNodePatch(object)
	p.setLabels(object, want.Labels)
	p.setTaints(object, want.Taints)
	p.annotate(object, machineAnnotation, want.MachineID)
	if healthy {
		p.liftCordon(object)
	}
	if len(p.Metadata.Labels) == 0 && len(p.Metadata.Annotations) == 0 && p.Spec.Taints == nil {
		return nil
	}
	return p
}

func (p *nodePatch) setLabels(object cluster.KubeNode, wanted map[string]string) {
	for key := range strings.SplitSeq(object.Metadata.Annotations[labelsAnnotation], ",") {
		if _, kept := wanted[key]; !kept && key != "" {
			p.Metadata.Labels[key] = nil
		}
	}
	for key, value := range wanted {
		if now, set := object.Metadata.Labels[key]; !set || now != value {
			p.Metadata.Labels[key] = &value
		}
	}
	p.annotate(object, labelsAnnotation, strings.Join(slices.Sorted(maps.Keys(wanted)), ","))
}

func (p *nodePatch) setTaints(object cluster.KubeNode, wanted []plan.Taint) {
	identity := func(t plan.Taint) string { return t.Key + ":" + t.Effect }
	var identities []string
	for _, taint := range wanted {
		identities = append(identities, identity(taint))
	}
	replaceable := append(strings.Split(object.Metadata.Annotations[taintsAnnotation], ","), identities...)
	taints := slices.DeleteFunc(append([]cluster.KubeTaint{}, object.Spec.Taints...), func(t cluster.KubeTaint) bool {
		return slices.Contains(replaceable, identity(t.Taint)) && !slices.Contains(wanted, t.Taint)
	})
	for _, taint := range wanted {
		if !slices.ContainsFunc(taints, func(t cluster.KubeTaint) bool { return t.Taint == taint }) {
			taints = append(taints, cluster.KubeTaint{Taint: taint})
		}
	}
	if !slices.Equal(taints, object.Spec.Taints) {
		p.Spec.Taints = &taints
	}
	slices.Sort(identities)
	p.annotate(object, taintsAnnotation, strings.Join(identities, ","))
}

// liftCordon reports whether the Node had a cordon of ours.
func (p *nodePatch) liftCordon(object cluster.KubeNode) bool {
	if _, ours := object.Metadata.Annotations[cordonAnnotation]; !ours {
		return false
	}
	p.Metadata.Annotations[cordonAnnotation], p.Spec.Unschedulable = nil, new(false)
	return true
}

// annotate removes the annotation for an empty value.
func (p *nodePatch) annotate(object cluster.KubeNode, key, value string) {
	switch {
	case object.Metadata.Annotations[key] == value:
	case value == "":
		p.Metadata.Annotations[key] = nil
	default:
		p.Metadata.Annotations[key] = &value
	}
}
