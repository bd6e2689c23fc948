package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodCondition returns one of a pod's conditions, which is zero if the pod lacks it.
func PodCondition(status corev1.PodStatus, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// PodReady reports whether a pod's Ready condition holds.
func PodReady(status corev1.PodStatus) bool {
	return PodCondition(status, corev1.PodReady).Status == corev1.ConditionTrue
}

// PodStarted returns when a pod's first container last started, to the second. It is zero if that does not run.
func PodStarted(status corev1.PodStatus) time.Time {
	if len(status.ContainerStatuses) == 0 || status.ContainerStatuses[0].State.Running == nil {
		return time.Time{}
	}
	return status.ContainerStatuses[0].State.Running.StartedAt.Time
}

// Pods lists the pods of a namespace, or of all if that is empty.
func (c *Client) Pods(ctx context.Context, namespace string, which metav1.ListOptions) ([]corev1.Pod, error) {
	list, err := c.Core.Pods(namespace).List(ctx, which)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Evict asks for a pod to end. The error of a refusal names the disruption budget behind it.
func (c *Client) Evict(ctx context.Context, pod corev1.Pod) error {
	err := c.Core.Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
	if budget, refused := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); refused {
		return fmt.Errorf("%w %s", err, budget.Message)
	}
	return err
}

// RestartPatch is a merge patch that replaces a workload's pods, once for each value.
func RestartPatch(annotation, value string) []byte {
	return fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`, annotation, value)
}
