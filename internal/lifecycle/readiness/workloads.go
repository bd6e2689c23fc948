package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
)

// releaseAnnotation is where Helm names the release that owns an object.
const releaseAnnotation = "meta.helm.sh/release-name"

// workload is a Deployment or a DaemonSet.
type workload struct {
	metav1.ObjectMeta
	kind               string
	selector           *metav1.LabelSelector
	observedGeneration int64
	// These count pods. A DaemonSet has no old ones beside the wanted.
	wanted, updated, available, old int32
	// manual says that its pods are replaced only when someone deletes them.
	manual bool
	// failures are its controller's reasons for making no pod.
	failures []string
}

func fromDaemonSet(set appsv1.DaemonSet) *workload {
	s := set.Status
	return &workload{
		ObjectMeta: set.ObjectMeta, kind: "DaemonSet", selector: set.Spec.Selector, observedGeneration: s.ObservedGeneration,
		wanted: s.DesiredNumberScheduled, updated: s.UpdatedNumberScheduled, available: s.NumberAvailable,
		manual: set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
	}
}

func fromDeployment(deployment appsv1.Deployment) *workload {
	s := deployment.Status
	w := &workload{
		ObjectMeta: deployment.ObjectMeta, kind: "Deployment", selector: deployment.Spec.Selector, observedGeneration: s.ObservedGeneration,
		wanted: ptr.Deref(deployment.Spec.Replicas, 1), updated: s.UpdatedReplicas, available: s.AvailableReplicas, old: s.Replicas - s.UpdatedReplicas,
	}
	for _, condition := range s.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			w.failures = append(w.failures, condition.Message)
		}
	}
	return w
}

func (w *workload) String() string {
	return fmt.Sprintf("the %s %s/%s", w.kind, w.Namespace, w.Name)
}

// trouble judges as `kubectl rollout status` does. It is empty for a workload that has rolled out. A
// DaemonSet that runs at all may lack a pod for each dead node.
func (w *workload) trouble(deadNodes int32) string {
	needed := w.wanted
	if w.kind == "DaemonSet" {
		needed = max(min(1, needed), needed-deadNodes)
	}
	switch {
	case w.observedGeneration < w.Generation:
		return "has not been taken up by its controller"
	case w.updated < needed && !w.manual:
		return fmt.Sprintf("has %d of %d pods in their new version", w.updated, w.wanted)
	case w.old > 0:
		return "still has pods of its old version"
	case w.available < needed:
		return fmt.Sprintf("has %d of %d pods available", w.available, w.wanted)
	}
	return ""
}

// RolledOut returns what keeps some of a namespace's workloads from having rolled out. One that does not exist is no fault.
func RolledOut(ctx context.Context, client *kube.Client, namespace string, names ...string) error {
	all, err := listWorkloads(ctx, client, namespace)
	for _, w := range all {
		if trouble := w.trouble(0); trouble != "" && slices.Contains(names, w.Name) {
			return fmt.Errorf("%s %s", w, trouble)
		}
	}
	return err
}

func workloadFaults(ctx context.Context, client *kube.Client, wanted []Workload, deadNodes int32) ([]fault, error) {
	byNamespace := map[string][]*workload{}
	var faults []fault
	for _, want := range wanted {
		if _, listed := byNamespace[want.Namespace]; !listed {
			var err error
			if byNamespace[want.Namespace], err = listWorkloads(ctx, client, want.Namespace); err != nil {
				return nil, err
			}
		}
		found := slices.DeleteFunc(slices.Clone(byNamespace[want.Namespace]), func(w *workload) bool {
			return cmp.Or(w.Annotations[releaseAnnotation], w.Name) != want.Name
		})
		if len(found) == 0 {
			faults = append(faults, fault{text: fmt.Sprintf("%s/%s has no Deployment or DaemonSet; if the cluster has lost it, "+
				"`pulumi up --refresh` installs it again", want.Namespace, want.Name)})
		}
		for _, w := range found {
			if trouble := w.trouble(deadNodes); trouble != "" {
				faults = append(faults, fault{text: w.String() + " " + trouble, workload: w})
			}
		}
	}
	return faults, nil
}

func listWorkloads(ctx context.Context, client *kube.Client, namespace string) (all []*workload, err error) {
	sets, err := client.Apps.DaemonSets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	deployments, err := client.Apps.Deployments(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, set := range sets.Items {
		all = append(all, fromDaemonSet(set))
	}
	for _, deployment := range deployments.Items {
		all = append(all, fromDeployment(deployment))
	}
	return all, nil
}
