package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// components are the control plane's static pods, the one that the others need first.
var components = []string{k8s.APIServerID, k8s.ControllerManagerID, k8s.SchedulerID}

// podStatus is the part of a Kubernetes PodStatus that tells of crashes.
type podStatus struct {
	StartTime         time.Time
	ContainerStatuses []struct {
		Name             string
		RestartCount     int
		State, LastState containerState
	}
}

type containerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{ StartedAt time.Time }
	Terminated *struct {
		ExitCode              int
		Reason, Message       string
		StartedAt, FinishedAt time.Time
		ContainerID           string
	}
}

// askPods returns nil if the node does not say.
func askPods(ctx context.Context, m cluster.Machine) map[string]pod {
	statuses, err := safe.StateListAll[*k8s.StaticPodStatus](ctx, m.COSI)
	if err != nil {
		return nil
	}
	pods := map[string]pod{}
	for resource := range statuses.All() {
		for _, component := range components {
			id := resource.Metadata().ID()
			if !strings.HasPrefix(id, "kube-system/"+component+"-") {
				continue
			}
			var written time.Time
			if manifest, err := safe.StateGetByID[*k8s.StaticPod](ctx, m.COSI, component); err == nil {
				written = manifest.Metadata().Updated()
			}
			p, containerID := readPod(resource.TypedSpec().PodStatus, written)
			if p.crashing(time.Now()) {
				p.crash.log = containerLog(ctx, m, id+":"+component, containerID)
			}
			pods[component] = p
		}
	}
	return pods
}

// readPod also returns the ID of the container that crashed. The manifest's time and the pod's are
// both by the node's clock.
func readPod(spec map[string]any, manifestWritten time.Time) (p pod, crashed string) {
	var status podStatus
	encoded, err := json.Marshal(spec)
	if err != nil || json.Unmarshal(encoded, &status) != nil || len(status.ContainerStatuses) == 0 {
		return pod{waiting: "no container yet"}, ""
	}
	container := status.ContainerStatuses[0]
	p = pod{
		current:  !manifestWritten.IsZero() && !status.StartTime.Before(manifestWritten.Truncate(time.Second)),
		restarts: container.RestartCount,
	}
	if running := container.State.Running; running != nil {
		p.runningSince = running.StartedAt
	}
	if waiting := container.State.Waiting; waiting != nil {
		p.waiting = strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
	}
	exit := cmp.Or(container.State.Terminated, container.LastState.Terminated)
	if exit == nil {
		return p, ""
	}
	p.crash = &crash{exitCode: exit.ExitCode, reason: strings.TrimSuffix(exit.Reason+": "+exit.Message, ": "), lasted: -1}
	if !exit.StartedAt.IsZero() && !exit.FinishedAt.IsZero() {
		p.crash.lasted = exit.FinishedAt.Sub(exit.StartedAt)
	}
	_, crashed, _ = strings.Cut(exit.ContainerID, "://")
	return p, crashed
}

// holdsConfig compares the cluster section alone, from which the static pods are made.
func holdsConfig(ctx context.Context, m cluster.Machine, text string) bool {
	wanted, err := liveconfig.Parse(text)
	if err != nil {
		return false
	}
	active, err := safe.StateGetByID[*config.MachineConfig](ctx, m.COSI, config.ActiveID)
	if err != nil {
		return false
	}
	held, err := liveconfig.From(active.Provider())
	return err == nil && !slices.ContainsFunc(liveconfig.Changes(held, wanted), func(path string) bool { return problem.Within(path, "cluster") })
}

// containerLog falls back to any attempt's log, since the kubelet may have removed the one named.
func containerLog(ctx context.Context, m cluster.Machine, name, containerID string) []string {
	const shortID = 12
	for _, id := range []string{name + ":" + containerID[:min(len(containerID), shortID)], name} {
		lines := readLog(ctx, m, &machineapi.LogsRequest{
			Namespace: constants.K8sContainerdNamespace, Driver: common.ContainerDriver_CRI, Id: id, TailLines: logLines,
		})
		if len(lines) > 0 {
			return lines
		}
	}
	return nil
}
