package act

import (
	"context"
	"slices"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// tidy deletes the Nodes that a machine has outlived, and corrects its own.
func (a *Actor) tidy(ctx context.Context, _ *observe.Survey, n *observe.Node) error {
	if err := a.deleteNodes(ctx, n.Leftovers); err != nil {
		return err
	}
	if n.Report != nil && n.Report.Kubelet.Up && slices.Contains(n.Leftovers, n.NodeName()) {
		// The kubelet had taken the old Node for its own. If this fails, the node is revived later.
		_, _ = a.Talos.Node(n.Address).ServiceRestart(ctx, &machineapi.ServiceRestartRequest{Id: "kubelet"})
	}
	if n.Object == nil {
		return nil
	}
	name := n.Object.Name
	return a.callKubernetes(ctx, "the labels and taints of "+name+" to be set", func(ctx context.Context) error {
		return a.Kube.EditNode(ctx, name, func(object *corev1.Node) {
			nodeobject.Tidy(object, n.ForTidying(), n.Planned.Health == planner.Healthy)
		})
	})
}

func (a *Actor) deleteNodes(ctx context.Context, names []string) error {
	for _, name := range names {
		err := a.callKubernetes(ctx, "the Node "+name+" to be deleted", func(ctx context.Context) error {
			return kube.UnlessGone(a.Kube.Core.Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
