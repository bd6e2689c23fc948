package boot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	timeres "github.com/siderolabs/talos/pkg/machinery/resources/time"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kubelet"
)

const awsTimeServer = "169.254.169.123"

func (n *node) setStage(stage runtime.MachineStage) {
	n.host.Update(func(s *host.State) { s.Stage = stage })
}

// keepTime stands in for time sync, which succeeds unless a fault says otherwise.
func keepTime(ctx context.Context, h *host.Host) {
	type inputs struct {
		Servers            []string
		Disabled, Answered bool
	}
	want := func(s host.State) (inputs, bool) {
		in := inputs{Servers: []string{constants.DefaultNTPServer}, Answered: !s.Faults.ClockNotInSync}
		if h.Spec.Platform == machine.AWS {
			in.Servers = []string{awsTimeServer}
		}
		if s.Config != nil && s.Config.NetworkTimeSyncConfig() != nil {
			settings := s.Config.NetworkTimeSyncConfig()
			if in.Disabled = settings.Disabled(); len(settings.Servers()) > 0 {
				in.Servers = settings.Servers()
			}
		}
		return in, true
	}
	host.Supervise(ctx, h, want, func(_ context.Context, in inputs) {
		synced := h.State().TimeSynced || in.Disabled || in.Answered
		h.Resources.Put(host.Filled(network.NewTimeServerStatus(network.NamespaceName, network.TimeServerID),
			network.TimeServerStatusSpec{NTPServers: in.Servers}))
		h.Resources.Put(host.Filled(timeres.NewStatus(), timeres.StatusSpec{Synced: synced, SyncDisabled: in.Disabled}))
		h.Update(func(s *host.State) { s.TimeSynced = synced })
	})
}

// finishBooting ends the booting stage once every service is up, which on a control plane takes etcd.
func finishBooting(ctx context.Context, h *host.Host) {
	if !h.Await(ctx, func(s host.State) bool { return len(serviceProblems(s)) == 0 }) || len(h.Spec.Faults.WaitingServices) > 0 {
		return
	}
	finished := false
	h.Update(func(s *host.State) {
		if finished = s.Stage == runtime.MachineStageBooting; finished {
			s.Stage = runtime.MachineStageRunning
		}
	})
	if finished {
		h.Record(machine.Running, "")
	}
}

// publishStatus keeps the machine's status and node name published.
func publishStatus(ctx context.Context, h *host.Host) {
	var last runtime.MachineStatusSpec
	for state := range h.States(ctx) {
		if state.Settled() {
			settings, name := state.Config.Machine().Kubelet(), state.Network.Hostname.Hostname
			if settings.RegisterWithFQDN() {
				name = state.Network.Hostname.FQDN()
			}
			h.Resources.Put(host.Filled(k8s.NewNodename(k8s.NamespaceName, k8s.NodenameID),
				k8s.NodenameSpec{Nodename: strings.ToLower(name), SkipNodeRegistration: settings.SkipNodeRegistration()}))
		}

		unmet := unmetConditions(state)
		status := runtime.MachineStatusSpec{Stage: state.Stage, Status: runtime.MachineStatusStatus{Ready: len(unmet) == 0, UnmetConditions: unmet}}
		h.Resources.Put(host.Filled(runtime.NewMachineStatus(), status))
		if status.Stage != last.Stage || status.Status.Ready != last.Status.Ready {
			h.Publish("", &machineapi.MachineStatusEvent{
				Stage:  machineapi.MachineStatusEvent_MachineStage(status.Stage),
				Status: &machineapi.MachineStatusEvent_MachineStatus{Ready: status.Status.Ready},
			})
		}
		last = status
	}
}

// unmetConditions is empty outside the booting and running stages, so that a rebooting machine is "ready", as in
// Talos.
func unmetConditions(s host.State) []runtime.UnmetCondition {
	if s.Stage != runtime.MachineStageBooting && s.Stage != runtime.MachineStageRunning {
		return nil
	}
	var unmet []runtime.UnmetCondition
	add := func(name string, problems ...string) {
		if len(problems) > 0 {
			unmet = append(unmet, runtime.UnmetCondition{Name: name, Reason: strings.Join(problems, ", ")})
		}
	}
	if !s.TimeSynced {
		add("time", "time is not synced")
	}
	add("services", serviceProblems(s)...)
	add("staticPods", podProblems(s)...)
	switch name := s.Kubelet.NodeName; {
	case s.Config == nil || s.Config.Machine().Kubelet().SkipNodeRegistration():
	case s.Node == nil:
		add("nodeReady", fmt.Sprintf("node %q status is not available yet", name))
	case kube.NodeReady(s.Node).Status != corev1.ConditionTrue:
		add("nodeReady", fmt.Sprintf("node %q is not ready", name))
	}
	return unmet
}

func serviceProblems(s host.State) (problems []string) {
	required := []string{"apid", kubelet.ServiceID}
	if s.IsControlPlane() {
		required = append(required, etcd.ServiceID, "trustd")
	}
	for _, id := range required {
		if service := s.Services[id]; service.Phase != host.Running {
			problems = append(problems, id+" not running")
		} else if !service.Up() {
			problems = append(problems, id+" not healthy")
		}
	}
	return problems
}

func podProblems(s host.State) (problems []string) {
	for _, component := range slices.Sorted(maps.Keys(s.Pods)) {
		pod := s.Pods[component].Object
		if id := pod.Namespace + "/" + pod.Name; pod.Status.Phase == corev1.PodPending {
			problems = append(problems, id+" pending")
		} else if !kube.PodReady(pod) {
			problems = append(problems, id+" not ready")
		}
	}
	return problems
}
