package act

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/readiness"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// authorityAnnotation is on a workload's pods, and identifies the authority for which they were restarted.
const authorityAnnotation = plan.LabelPrefix + "authority"

// RestartClients replaces the pods of kube-system and of the add-ons, once for each Kubernetes authority. A pod reads
// the authority as it starts, and Talos tells it only of the one that issues.
//
// DaemonSets go first. Until its kube-proxy is new, a node sends the calls of a Service to the pods that it last knew.
func (a *Actor) RestartClients(ctx context.Context) error {
	if err := a.restart(ctx, a.restartDaemonSets, "kube-proxy", "cilium"); err != nil {
		return err
	}
	return a.restart(ctx, a.restartDeployments, "coredns")
}

// restart waits only for the named workloads, on which all others depend.
func (a *Actor) restart(ctx context.Context, restartIn func(ctx context.Context, namespace string, patch []byte) error, awaited ...string) error {
	authority := a.Access.Authorities.Kubernetes.Certificate
	patch := kube.RestartPatch(authorityAnnotation, fmt.Sprintf("%.8x", sha256.Sum256([]byte(authority))))
	return a.callKubernetes(ctx, "the system's pods to be restarted with the new authority", func(ctx context.Context) error {
		own, err := a.Kube.Core.Namespaces().List(ctx, metav1.ListOptions{LabelSelector: plan.ManagedLabel})
		if err != nil {
			return err
		}
		namespaces := []string{metav1.NamespaceSystem}
		for _, namespace := range own.Items {
			namespaces = append(namespaces, namespace.Name)
		}
		for _, namespace := range namespaces {
			published, err := a.Kube.Core.ConfigMaps(namespace).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
			if err == nil && !strings.Contains(published.Data["ca.crt"], strings.TrimSpace(authority)) {
				err = fmt.Errorf("the controller manager has not published it in %s", namespace)
			}
			if err = kube.UnlessGone(err); err == nil {
				err = restartIn(ctx, namespace, patch)
			}
			if err != nil {
				return err
			}
		}
		return readiness.RolledOut(ctx, a.Kube, metav1.NamespaceSystem, awaited...)
	})
}

func (a *Actor) restartDaemonSets(ctx context.Context, namespace string, patch []byte) error {
	sets := a.Kube.Apps.DaemonSets(namespace)
	listed, err := sets.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, set := range listed.Items {
		_, failure := sets.Patch(ctx, set.Name, k8stypes.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		err = errors.Join(err, kube.UnlessGone(failure))
	}
	return err
}

func (a *Actor) restartDeployments(ctx context.Context, namespace string, patch []byte) error {
	deployments := a.Kube.Apps.Deployments(namespace)
	listed, err := deployments.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, deployment := range listed.Items {
		_, failure := deployments.Patch(ctx, deployment.Name, k8stypes.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		err = errors.Join(err, kube.UnlessGone(failure))
	}
	return err
}
