package readiness

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

const (
	causesTimeout = 10 * time.Second
	shownPods     = 2
)

type pod struct {
	Metadata cluster.KubeMetadata
	Status   struct {
		Conditions                               []cluster.KubeCondition
		InitContainerStatuses, ContainerStatuses []struct {
			Name  string
			State struct {
				Waiting struct{ Reason, Message string }
			}
			LastState struct{ Terminated *struct{ ExitCode int } }
		}
	}
}

// causes returns what Kubernetes knows of why a workload is stuck. It quotes no log, which may hold a credential.
func (w *workload) causes(ctx context.Context, kube api) []string {
	ctx, cancel := context.WithTimeout(ctx, causesTimeout)
	defer cancel()
	var causes, selector []string
	for _, condition := range w.Status.Conditions {
		if condition.Type == "ReplicaFailure" {
			causes = append(causes, condition.Message)
		}
	}
	for key, value := range w.Spec.Selector.MatchLabels {
		selector = append(selector, key+"="+value)
	}
	var pods struct{ Items []pod }
	// Without an answer the fault stands without its causes.
	_ = kube.Get(ctx, "/api/v1/namespaces/"+w.Metadata.Namespace+"/pods?labelSelector="+url.QueryEscape(strings.Join(selector, ",")), &pods)
	stuck := slices.DeleteFunc(pods.Items, func(p pod) bool { return p.condition("Ready").Status == "True" })
	for _, p := range stuck[:min(len(stuck), shownPods)] {
		causes = append(causes, "pod "+p.Metadata.Name+": "+p.trouble(ctx, kube))
	}
	if warning := lastWarning(ctx, kube, w.Metadata.KubeMetadata); len(causes) == 0 && warning != "" {
		causes = append(causes, warning)
	}
	return causes
}

func (p pod) condition(kind string) cluster.KubeCondition {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return cluster.KubeCondition{}
}

func (p pod) trouble(ctx context.Context, kube api) string {
	if scheduled := p.condition("PodScheduled"); scheduled.Status == "False" {
		return scheduled.Message
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		switch waiting, last := c.State.Waiting, c.LastState.Terminated; {
		case last != nil && last.ExitCode != 0:
			return fmt.Sprintf("%s exits with status %d; see `kubectl logs --previous -n %s %s -c %s`",
				c.Name, last.ExitCode, p.Metadata.Namespace, p.Metadata.Name, c.Name)
		case waiting.Message != "":
			return waiting.Reason + ": " + waiting.Message
		}
	}
	if warning := lastWarning(ctx, kube, p.Metadata); warning != "" {
		return warning
	}
	return "it is not ready"
}

// lastWarning returns the message of the latest warning about an object, if there is one.
func lastWarning(ctx context.Context, kube api, object cluster.KubeMetadata) string {
	type event struct {
		Message       string
		LastTimestamp time.Time
	}
	var events struct{ Items []event }
	query := url.QueryEscape("type=Warning,involvedObject.uid=" + object.UID)
	if err := kube.Get(ctx, "/api/v1/namespaces/"+object.Namespace+"/events?fieldSelector="+query, &events); err != nil || len(events.Items) == 0 {
		return ""
	}
	return slices.MaxFunc(events.Items, func(a, b event) int { return a.LastTimestamp.Compare(b.LastTimestamp) }).Message
}
