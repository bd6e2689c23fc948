package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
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

// Service is a Talos service. Its state is empty if the node has not got as far as loading it.
type Service struct {
	ID, State string
	// Healthy is the outcome of its health check, and Unchecked says that there is none.
	Healthy, Unchecked bool
	// Event is the last thing that happened to it.
	Event string
	// Started is zero unless it runs.
	Started time.Time
}

// Running reports whether its process runs.
func (s Service) Running() bool { return s.State == "Running" }

// Up reports whether it runs and is healthy.
func (s Service) Up() bool { return s.Running() && s.Healthy }

func (s Service) String() string {
	if s.State == "" {
		return "not started"
	}
	return s.State + " (" + s.Event + ")"
}

func (s Service) holdsUpBoot() bool {
	if s.Running() {
		return !s.Healthy && !s.Unchecked
	}
	return s.State != "Finished" && s.State != "Skipped"
}

// Services lists the services that the node has loaded.
func Services(ctx context.Context, api talosclient.API) ([]Service, error) {
	reply, err := api.ServiceList(ctx, &emptypb.Empty{})
	var services []Service
	for _, info := range only(reply.GetMessages()).GetServices() {
		health := info.GetHealth()
		s := Service{ID: info.GetId(), State: info.GetState(), Healthy: health.GetHealthy(), Unchecked: health.GetUnknown(), Started: started(info)}
		if events := info.GetEvents().GetEvents(); len(events) > 0 {
			s.Event = events[len(events)-1].GetMsg()
		}
		services = append(services, s)
	}
	return services, err
}

func (r *Report) readServices(ctx context.Context, api talosclient.API) error {
	services, err := Services(ctx, api)
	for _, service := range services {
		if service.holdsUpBoot() {
			r.Waiting = append(r.Waiting, fmt.Sprintf("%s (%s)", service.ID, cmp.Or(service.Event, service.State)))
		}
		switch service.ID {
		case "kubelet":
			r.Kubelet.Up, r.Kubelet.Started = service.Up(), service.Started
		case "etcd":
			r.Etcd, err = readEtcd(ctx, api, service.State)
		}
	}
	return err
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

func (r *Report) readKubelet(ctx context.Context, api talosclient.API) error {
	spec, err := safe.StateGetByID[*k8s.KubeletSpec](ctx, api.COSI, k8s.KubeletID)
	if err != nil {
		return unlessNotFound(err)
	}
	files, err := list(ctx, api, constants.KubeletPKIDir)
	r.Kubelet.Settings, r.Kubelet.Signed = spec.Metadata().Version().String(), slices.Contains(files, "kubelet-client-current.pem")
	return err
}
