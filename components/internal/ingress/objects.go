package ingress

import (
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Name is that of the namespace, of Traefik's release and of MetalLB's objects.
const Name = "control-plane-ingress"

// Namespace returns the ingress's, which is privileged for host ports and MetalLB's speakers.
func Namespace(owner string) kubernetes.Object {
	namespace := kubernetes.Namespace(Name, kubernetes.Privileged)
	// A second ingress would adopt the namespace, and delete it when it is removed. This field makes the two conflict.
	namespace.Annotations = map[string]string{plan.LabelPrefix + "only-ingress-of-the-cluster": owner}
	return namespace
}

// onControlPlanes names each taint, since tolerating all would put a pod back on the node that is being drained.
func onControlPlanes(i *plan.ControlPlaneIngress) chart.Values {
	tolerations := []any{chart.Values{"key": constants.LabelNodeRoleControlPlane, "operator": "Exists", "effect": "NoSchedule"}}
	for _, taint := range i.Cluster.Taints {
		tolerations = append(tolerations, chart.Values{"key": taint.Key, "operator": "Exists", "effect": taint.Effect})
	}
	return chart.Values{"nodeSelector": chart.Values{constants.LabelNodeRoleControlPlane: ""}, "tolerations": tolerations}
}
