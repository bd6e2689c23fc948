package probe

import (
	"context"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	timeresource "github.com/siderolabs/talos/pkg/machinery/resources/time"

	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// These serve a diagnosis, for which a missing answer is only missing evidence. So they return what they could get.

// logLines reaches past kube-apiserver's usage text to the error before it.
const logLines = 1000

// ClockUnsynced reports whether the node waits for the time, and from which servers.
func ClockUnsynced(ctx context.Context, api talosclient.API) (unsynced bool, servers []string) {
	clock, err := safe.StateGetByID[*timeresource.Status](ctx, api.COSI, timeresource.StatusID)
	if err != nil || clock.TypedSpec().Synced {
		return false, nil
	}
	if status, err := safe.StateGetByID[*network.TimeServerStatus](ctx, api.COSI, network.TimeServerID); err == nil {
		servers = status.TypedSpec().NTPServers
	}
	return true, servers
}

// Warnings returns Talos's own diagnostics, and whether one says that the kubelet's serving certificate awaits approval.
func Warnings(ctx context.Context, api talosclient.API) (warnings []string, kubeletUnsigned bool) {
	listed, err := safe.StateListAll[*runtime.Diagnostic](ctx, api.COSI)
	if err != nil {
		return nil, false
	}
	for warning := range listed.All() {
		spec := warning.TypedSpec()
		kubeletUnsigned = kubeletUnsigned || warning.Metadata().ID() == "kubelet-csr"
		warnings = append(warnings, strings.Join(append([]string{spec.Message}, spec.Details...), "; "))
	}
	return warnings, kubeletUnsigned
}

// PrismDown reports whether KubePrism, the node's own balancer, reaches no API server.
func PrismDown(ctx context.Context, api talosclient.API) bool {
	prism, err := safe.StateGetByID[*k8s.KubePrismStatuses](ctx, api.COSI, k8s.KubePrismStatusesID)
	return err == nil && !prism.TypedSpec().Healthy
}

// ServiceLog returns the end of a Talos service's log.
func ServiceLog(ctx context.Context, api talosclient.API, id string) string {
	return readLog(ctx, api, &machineapi.LogsRequest{Namespace: constants.SystemContainerdNamespace, Driver: common.ContainerDriver_CONTAINERD, Id: id})
}

// ContainerLog returns the end of a container's log. If the kubelet has removed that attempt's, it takes any attempt's.
func ContainerLog(ctx context.Context, api talosclient.API, name, containerID string) string {
	const shortID = 12
	for _, id := range []string{name + ":" + containerID[:min(len(containerID), shortID)], name} {
		if log := readLog(ctx, api, &machineapi.LogsRequest{Namespace: constants.K8sContainerdNamespace, Driver: common.ContainerDriver_CRI, Id: id}); log != "" {
			return log
		}
	}
	return ""
}

func readLog(ctx context.Context, api talosclient.API, request *machineapi.LogsRequest) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request.TailLines = logLines
	var text strings.Builder
	if stream, err := api.Logs(ctx, request); err == nil {
		_ = Receive(&text, stream)
	}
	return text.String()
}
