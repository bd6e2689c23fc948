package controlplane

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

// fits reports whether a pod may be put on a node, by its selector, its required node affinity and its tolerations.
func fits(pod *corev1.PodSpec, node *corev1.Node, daemon bool) bool {
	for key, value := range pod.NodeSelector {
		if own, has := node.Labels[key]; !has || own != value {
			return false
		}
	}
	if a := pod.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		if !slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool { return matches(term, node.Labels) }) {
			return false
		}
	}
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		excused := taint.Effect == corev1.TaintEffectPreferNoSchedule || daemon && taint.Key == corev1.TaintNodeUnschedulable
		return !excused && !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
			return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
				(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
		})
	})
}

func matches(term corev1.NodeSelectorTerm, labels map[string]string) bool {
	return !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
		value, has := labels[e.Key]
		listed := has && slices.Contains(e.Values, value)
		return !map[corev1.NodeSelectorOperator]bool{
			corev1.NodeSelectorOpIn: listed, corev1.NodeSelectorOpNotIn: !listed,
			corev1.NodeSelectorOpExists: has, corev1.NodeSelectorOpDoesNotExist: !has,
		}[e.Operator]
	})
}

// starts reports whether a pod on a node would get its network. The host's needs no CNI.
func starts(pod *corev1.PodSpec, node *corev1.Node) bool {
	ready := kube.NodeReady(node).Status
	return ready == corev1.ConditionTrue || ready == corev1.ConditionFalse && pod.HostNetwork
}

// hostPortTaken reports whether an older DaemonSet holds a port on the node that this one needs.
func hostPortTaken(w *workload, daemons []*workload, node *corev1.Node) bool {
	needed := hostPorts(w)
	return slices.ContainsFunc(daemons, func(other *workload) bool {
		return other.CreationTimestamp.Before(&w.CreationTimestamp) && fits(&other.Spec.Template.Spec, node, true) &&
			slices.ContainsFunc(hostPorts(other), func(port int32) bool { return slices.Contains(needed, port) })
	})
}

func hostPorts(w *workload) (ports []int32) {
	for _, container := range w.Spec.Template.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port.HostPort)
			}
		}
	}
	return ports
}
