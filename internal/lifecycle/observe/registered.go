package observe

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// Registered returns the package's nodes as Kubernetes has them, for a step that the program cannot tell.
func Registered(ctx context.Context, cluster desired.Cluster, reporter diagnose.Reporter) (nodes []desired.Node, err error) {
	api, err := cluster.Access.Kubernetes()
	if err != nil {
		return nil, err
	}
	fleet, err := NewFleet(cluster.Access, nil, cluster.NodeTimeout, reporter)
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	var objects *corev1.NodeList
	err = diagnose.Wait(ctx, fleet.Goal(diagnose.Endpoint, "the list of Nodes"), func(ctx context.Context) (err error) {
		objects, err = api.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: machineconfig.PoolLabel})
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := range objects.Items {
		object := &objects.Items[i]
		if addresses := kube.Addresses(object); len(addresses) > 0 {
			nodes = append(nodes, desired.Node{Name: object.Name, Role: roleOf(object), Address: addresses[0]})
		}
	}
	if !slices.ContainsFunc(nodes, desired.Node.ControlPlane) {
		return nil, errors.New("no control plane is registered in Kubernetes")
	}
	return nodes, nil
}
