package readiness

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
)

const (
	causesTimeout = 10 * time.Second
	shownPods     = 2
)

// causes returns what Kubernetes knows of why a workload is stuck. It quotes no log, which may hold a credential.
func (w *workload) causes(ctx context.Context, client *kube.Client) []string {
	ctx, cancel := context.WithTimeout(ctx, causesTimeout)
	defer cancel()
	causes := slices.Clone(w.failures)
	// Without an answer the fault stands without its causes.
	pods, _ := client.Pods(ctx, w.Namespace, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(w.selector)})
	stuck := slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return kube.PodReady(pod.Status) })
	for _, pod := range stuck[:min(len(stuck), shownPods)] {
		causes = append(causes, "pod "+pod.Name+": "+podTrouble(ctx, client, pod))
	}
	if warning := lastWarning(ctx, client, w.ObjectMeta); len(causes) == 0 && warning != "" {
		causes = append(causes, warning)
	}
	return causes
}

func podTrouble(ctx context.Context, client *kube.Client, p corev1.Pod) string {
	if scheduled := kube.PodCondition(p.Status, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return scheduled.Message
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		switch waiting, last := c.State.Waiting, c.LastTerminationState.Terminated; {
		case last != nil && last.ExitCode != 0:
			return fmt.Sprintf("%s exits with status %d; see `kubectl logs --previous -n %s %s -c %s`",
				c.Name, last.ExitCode, p.Namespace, p.Name, c.Name)
		case waiting != nil && waiting.Message != "":
			return waiting.Reason + ": " + waiting.Message
		}
	}
	if warning := lastWarning(ctx, client, p.ObjectMeta); warning != "" {
		return warning
	}
	return "it is not ready"
}

// lastWarning returns the message of the latest warning about an object, if there is one.
func lastWarning(ctx context.Context, client *kube.Client, object metav1.ObjectMeta) string {
	events, err := client.Core.Events(object.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(object.UID)})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	return slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message
}
