package probe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

// Kubelet is the state of a node's kubelet.
type Kubelet struct {
	Up bool
	// Started is when it last started, by the node's clock.
	Started time.Time
	// Settings changes with any setting for which Talos restarts it.
	Settings string
	// Signed says that it has its client certificate, without which it cannot register.
	Signed bool
}

func (r *Report) readServices(ctx context.Context, m cluster.Machine) error {
	reply, err := m.ServiceList(ctx, &emptypb.Empty{})
	if err != nil {
		return err
	}
	for _, service := range only(reply.GetMessages()).GetServices() {
		if holdsUpBoot(service) {
			r.Waiting = append(r.Waiting, describe(service))
		}
		switch service.GetId() {
		case "kubelet":
			r.Kubelet.Up, r.Kubelet.Started = service.GetState() == "Running" && service.GetHealth().GetHealthy(), started(service)
		case "etcd":
			if r.Etcd, err = readEtcd(ctx, m, service.GetState()); err != nil {
				return err
			}
		}
	}
	return nil
}

func holdsUpBoot(service *machineapi.ServiceInfo) bool {
	if health := service.GetHealth(); service.GetState() == "Running" {
		return !health.GetHealthy() && !health.GetUnknown()
	}
	return service.GetState() != "Finished" && service.GetState() != "Skipped"
}

func describe(service *machineapi.ServiceInfo) string {
	if events := service.GetEvents().GetEvents(); len(events) > 0 {
		return fmt.Sprintf("%s (%s)", service.GetId(), events[len(events)-1].GetMsg())
	}
	return service.GetId()
}

// started is zero for a service that does not run.
func started(service *machineapi.ServiceInfo) (since time.Time) {
	for _, event := range slices.Backward(service.GetEvents().GetEvents()) {
		if event.GetState() != "Running" {
			break
		}
		since = event.GetTs().AsTime()
	}
	return since
}

func (r *Report) readKubelet(ctx context.Context, m cluster.Machine) error {
	spec, err := safe.StateGetByID[*k8s.KubeletSpec](ctx, m.COSI, k8s.KubeletID)
	if err != nil {
		return unlessNotFound(err)
	}
	files, err := list(ctx, m, constants.KubeletPKIDir)
	r.Kubelet.Settings, r.Kubelet.Signed = spec.Metadata().Version().String(), slices.Contains(files, "kubelet-client-current.pem")
	return err
}
