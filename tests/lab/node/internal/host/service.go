package host

import (
	"context"
	"slices"
	"strconv"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// ServicePhase is a service's state, spelt as Talos reports it.
type ServicePhase string

// The phases that the node's services go through.
const (
	Waiting   ServicePhase = "Waiting"
	Preparing ServicePhase = "Preparing"
	Running   ServicePhase = "Running"
	Finished  ServicePhase = "Finished"
	Failed    ServicePhase = "Failed"
)

const serviceEventsKept = 64

// Service is the status of a Talos service.
type Service struct {
	Phase  ServicePhase
	Health *machineapi.ServiceHealth
	Events []*machineapi.ServiceEvent
}

// Up reports whether the service runs and passed its last health check.
func (s Service) Up() bool {
	return s.Phase == Running && s.Health.GetHealthy()
}

// SetService moves a service to a phase, which makes its health unknown.
func (h *Host) SetService(id string, phase ServicePhase, message string) {
	h.changeService(id, phase, &machineapi.ServiceHealth{Unknown: true}, message)
}

// SetHealth records the result of a running service's health check.
func (h *Host) SetHealth(id string, problem error) {
	health := &machineapi.ServiceHealth{Healthy: problem == nil, LastChange: timestamppb.Now()}
	message := "Health check successful"
	if problem != nil {
		health.LastMessage = problem.Error()
		message = "Health check failed: " + problem.Error()
	}
	if last := h.State().Services[id].Health; last.GetUnknown() || last.GetHealthy() != health.Healthy {
		h.changeService(id, Running, health, message)
	}
}

// ServiceUp marks as running and healthy a service that has no process of its own in the lab.
func (h *Host) ServiceUp(id string) {
	h.SetService(id, Running, "Started task "+id)
	h.SetHealth(id, nil)
}

func (h *Host) changeService(id string, phase ServicePhase, health *machineapi.ServiceHealth, message string) {
	resource := v1alpha1.NewService(id)
	if phase == Running {
		*resource.TypedSpec() = v1alpha1.ServiceSpec{Running: true, Healthy: health.Healthy, Unknown: health.Unknown}
		h.Resources.Put(resource)
	} else {
		h.Resources.Remove(resource)
	}
	h.Update(func(s *State) {
		events := s.Services[id].Events
		events = slices.Clone(events[max(0, len(events)-serviceEventsKept+1):])
		events = append(events, &machineapi.ServiceEvent{Msg: message, State: string(phase), Ts: timestamppb.Now()})
		s.Services = With(s.Services, id, Service{Phase: phase, Health: health, Events: events})
	})
}

// Publish adds to the stream that the Events call serves.
func (h *Host) Publish(actorID string, payload proto.Message) {
	value, err := proto.Marshal(payload)
	must(err)
	event := &machineapi.Event{
		Id:      strconv.FormatInt(time.Now().UnixNano(), 32),
		ActorId: actorID,
		Data:    &anypb.Any{TypeUrl: "talos/runtime/" + string(proto.MessageName(payload)), Value: value},
	}
	h.Update(func(s *State) { s.Events = append(slices.Clip(s.Events), event) })
}

// AwaitTimeSync holds a service back until the clock is right. It reports false if ctx ends first.
func (h *Host) AwaitTimeSync(ctx context.Context, id string) bool {
	if !h.State().TimeSynced {
		h.SetService(id, Waiting, "Waiting for time sync")
	}
	return h.Await(ctx, func(s State) bool { return s.TimeSynced })
}

// AwaitImage holds a service back until its image can be pulled. It reports false if ctx ends first.
func (h *Host) AwaitImage(ctx context.Context, id, image string) bool {
	h.SetService(id, Preparing, "Running pre state")
	if err := h.State().Pull(image); err != nil {
		h.SetService(id, Failed, "Failed to run pre stage: "+err.Error())
	}
	return h.Await(ctx, func(s State) bool { return s.Pull(image) == nil })
}
