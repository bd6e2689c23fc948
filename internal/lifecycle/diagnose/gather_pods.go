package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// components are the control plane's static pods, the one that the others need first.
var components = []string{k8s.APIServerID, k8s.ControllerManagerID, k8s.SchedulerID}

// askPods returns nil if the node does not say.
func askPods(ctx context.Context, api talosclient.API) map[string]pod {
	statuses, err := probe.PodStatuses(ctx, api)
	if err != nil {
		return nil
	}
	pods := map[string]pod{}
	for name, status := range statuses {
		for _, component := range components {
			if !strings.HasPrefix(name, "kube-system/"+component+"-") {
				continue
			}
			_, written, _ := probe.PodManifest(ctx, api, component) // Without it, the pod does not count as current.
			p, containerID := readPod(status, written)
			if p.crashing(time.Now()) {
				p.crash.log = splitLog(probe.ContainerLog(ctx, api, name+":"+component, containerID))
			}
			pods[component] = p
		}
	}
	return pods
}

// readPod also returns the ID of the container that crashed. The manifest's time and the pod's are
// both by the node's clock.
func readPod(status corev1.PodStatus, manifestWritten time.Time) (p pod, crashed string) {
	if len(status.ContainerStatuses) == 0 {
		return pod{waiting: "no container yet"}, ""
	}
	container := status.ContainerStatuses[0]
	p = pod{
		current:  !manifestWritten.IsZero() && status.StartTime != nil && !status.StartTime.Time.Before(manifestWritten.Truncate(time.Second)),
		restarts: int(container.RestartCount),
	}
	if running := container.State.Running; running != nil {
		p.runningSince = running.StartedAt.Time
	}
	if waiting := container.State.Waiting; waiting != nil {
		p.waiting = strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
	}
	exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	if exit == nil {
		return p, ""
	}
	p.crash = &crash{exitCode: int(exit.ExitCode), reason: strings.TrimSuffix(exit.Reason+": "+exit.Message, ": "), lasted: -1}
	if !exit.StartedAt.IsZero() && !exit.FinishedAt.IsZero() {
		p.crash.lasted = exit.FinishedAt.Sub(exit.StartedAt.Time)
	}
	_, crashed, _ = strings.Cut(exit.ContainerID, "://")
	return p, crashed
}

// holdsConfig compares the cluster section alone, from which the static pods are made.
func holdsConfig(ctx context.Context, api talosclient.API, text string) bool {
	wanted, err := liveconfig.Parse(text)
	if err != nil {
		return false
	}
	held, err := probe.Config(ctx, api)
	return err == nil && !slices.ContainsFunc(liveconfig.Changes(held, wanted), func(path string) bool { return problem.Within(path, "cluster") })
}
