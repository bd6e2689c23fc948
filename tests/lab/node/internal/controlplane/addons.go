package controlplane

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
)

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// actFor does what a workload's pods would do to the nodes, if it is a CNI or a cloud controller.
func (c *controllers) actFor(ctx context.Context, w *workload, running, all []corev1.Node) (err error) {
	pod := &w.Spec.Template.Spec
	if flagOf(pod, "cloud-provider", "") != "" {
		return c.adoptNodes(ctx, w, all)
	}
	if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil && v.HostPath.Path == "/etc/cni/net.d" }) {
		for _, node := range running {
			if node.Annotations[kube.CNIAnnotation] == "" {
				patch := object{"metadata": object{"annotations": object{kube.CNIAnnotation: w.Name}}}
				err = errors.Join(err, c.client.Patch(ctx, "/api/v1/nodes/"+node.Name, patch))
			}
		}
	}
	return err
}

func flagOf(pod *corev1.PodSpec, name, fallback string) string {
	for _, arg := range pod.Containers[0].Args {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			return value
		}
	}
	return fallback
}

// adoptNodes lifts the cloud provider's taint, if the workload holds its lease. It calls no cloud, so it takes a
// node's label for its region.
func (c *controllers) adoptNodes(ctx context.Context, w *workload, nodes []corev1.Node) error {
	waiting := func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint }
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return !slices.ContainsFunc(node.Spec.Taints, waiting) })
	if len(nodes) == 0 {
		return nil
	}
	if leads, err := c.takeLease(ctx, w); err != nil || !leads {
		return err
	}
	region, err := c.regionOf(ctx, w)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if own, labelled := node.Labels[corev1.LabelTopologyRegion]; !labelled || own == region {
			adopted := node.DeepCopy()
			adopted.Spec.Taints = slices.DeleteFunc(adopted.Spec.Taints, waiting)
			err = errors.Join(err, kube.Ignore(http.StatusConflict, c.client.Update(ctx, "/api/v1/nodes/"+node.Name, adopted)))
		}
	}
	return err
}

func (c *controllers) takeLease(ctx context.Context, w *workload) (leads bool, err error) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: flagOf(&w.Spec.Template.Spec, "leader-elect-resource-name", "cloud-controller-manager")},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(w.Name)},
	}
	if err = c.client.Create(ctx, leases, lease); kube.Code(err) == http.StatusConflict {
		err = c.client.Get(ctx, leases+"/"+lease.Name, lease)
	}
	return *lease.Spec.HolderIdentity == w.Name, err
}

var regionSetting = regexp.MustCompile(`(?m)^region\s*=\s*"?([^"\s]+)`)

// regionOf returns the region in the cloud.conf that a workload mounts, if there is one.
func (c *controllers) regionOf(ctx context.Context, w *workload) (string, error) {
	for _, volume := range w.Spec.Template.Spec.Volumes {
		if volume.Secret == nil {
			continue
		}
		var secret corev1.Secret
		if err := c.client.Get(ctx, "/api/v1/namespaces/"+w.Namespace+"/secrets/"+volume.Secret.SecretName, &secret); err != nil {
			return "", err
		}
		if match := regionSetting.FindSubmatch(secret.Data["cloud.conf"]); match != nil {
			return string(match[1]), nil
		}
	}
	return "", nil
}
