package machined

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kubelet"
)

// ServiceList reports every service with its history.
func (s *Server) ServiceList(context.Context, *emptypb.Empty) (*machineapi.ServiceListResponse, error) {
	services, reply := s.Host.State().Services, &machineapi.ServiceList{}
	for _, id := range slices.Sorted(maps.Keys(services)) {
		service := services[id]
		reply.Services = append(reply.Services, &machineapi.ServiceInfo{
			Id: id, State: string(service.Phase), Health: service.Health, Events: &machineapi.ServiceEvents{Events: service.Events},
		})
	}
	return &machineapi.ServiceListResponse{Messages: []*machineapi.ServiceList{reply}}, nil
}

// ServiceRestart restarts the kubelet. Talos refuses this for etcd.
func (s *Server) ServiceRestart(_ context.Context, in *machineapi.ServiceRestartRequest) (*machineapi.ServiceRestartResponse, error) {
	if in.Id != kubelet.ServiceID {
		return nil, fmt.Errorf("service %q doesn't support restart operation via API", in.Id)
	}
	s.Host.Update(func(state *host.State) { state.KubeletRestarts++ })
	return &machineapi.ServiceRestartResponse{Messages: []*machineapi.ServiceRestart{{Resp: `Service "kubelet" restarted`}}}, nil
}

// Containers lists each static pod's sandbox, followed by its containers.
func (s *Server) Containers(_ context.Context, in *machineapi.ContainersRequest) (*machineapi.ContainersResponse, error) {
	reply := &machineapi.Container{}
	if in.Driver == common.ContainerDriver_CRI {
		if in.Namespace != constants.K8sContainerdNamespace {
			return nil, errors.New("CRI inspector is supported only for K8s namespace")
		}
		reply.Containers = s.containers()
	}
	return &machineapi.ContainersResponse{Messages: []*machineapi.Container{reply}}, nil
}

func (s *Server) containers() []*machineapi.ContainerInfo {
	var all []*machineapi.ContainerInfo
	pods := s.Host.State().Pods
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[name]
		component := pod.Object.Spec.Containers[0].Name
		podID := pod.Object.Namespace + "/" + pod.Object.Name
		all = append(all, &machineapi.ContainerInfo{
			Namespace: constants.K8sContainerdNamespace, Id: podID, PodId: podID, Name: podID,
			Image: "registry.k8s.io/pause:3.10", Status: "SANDBOX_READY",
		})
		// The runtime lists a pod's containers oldest first.
		for _, container := range slices.Backward(pod.Containers) {
			info := &machineapi.ContainerInfo{
				Namespace: constants.K8sContainerdNamespace, Id: podID + ":" + component + ":" + container.ID[:12], InternalId: container.ID,
				PodId: podID, Name: component, Image: pod.Object.Spec.Containers[0].Image, Status: "CONTAINER_EXITED",
			}
			if container.Running {
				info.Status = "CONTAINER_RUNNING"
			}
			all = append(all, info)
		}
	}
	return all
}

// containerLog finds the log for "namespace/pod:name", optionally followed by ":" and part of a container's id.
func (s *Server) containerLog(id string) (string, bool) {
	podID, rest, _ := strings.Cut(id, ":")
	name, part, _ := strings.Cut(rest, ":")
	for _, container := range s.containers() {
		if container.PodId == podID && container.Name == name && strings.Contains(container.InternalId, part) {
			return kubelet.ContainerLog(name, container.InternalId), true
		}
	}
	return "", false
}
