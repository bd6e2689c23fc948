package machined

import (
	"context"
	"fmt"
	"slices"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// Reboot restarts the machine without draining it.
func (s *Server) Reboot(context.Context, *machineapi.RebootRequest) (*machineapi.RebootResponse, error) {
	return &machineapi.RebootResponse{Messages: []*machineapi.Reboot{{ActorId: s.Power.Reboot("api")}}}, nil
}

// Shutdown drains the node, unless forced, and powers it off.
func (s *Server) Shutdown(_ context.Context, in *machineapi.ShutdownRequest) (*machineapi.ShutdownResponse, error) {
	return &machineapi.ShutdownResponse{Messages: []*machineapi.Shutdown{{ActorId: s.Power.Shutdown(!in.Force)}}}, nil
}

// Upgrade checks the image and etcd, and acknowledges before anything is installed.
func (s *Server) Upgrade(ctx context.Context, in *machineapi.UpgradeRequest) (*machineapi.UpgradeResponse, error) {
	state := s.Host.State()
	image, err := configs.PullInstaller(state, in.Image)
	if err != nil {
		return nil, fmt.Errorf("error validating installer image %q: %w", in.Image, err)
	}
	unchecked := in.Force || in.Preserve && configs.Among(s.Host.Image.Version, ">=1.12.9 <1.13.0-0 || >=1.13.4")
	if state.IsControlPlane() && !unchecked {
		if err := s.Etcd.ValidateForUpgrade(ctx); err != nil {
			return nil, fmt.Errorf("error validating etcd for upgrade: %w", err)
		}
	}
	return &machineapi.UpgradeResponse{Messages: []*machineapi.Upgrade{{
		Ack: "Upgrade request received", ActorId: s.Power.Upgrade(in.Image, image, !in.Stage),
	}}}, nil
}

// Reset acknowledges before anything is wiped.
func (s *Server) Reset(_ context.Context, in *machineapi.ResetRequest) (*machineapi.ResetResponse, error) {
	for _, partition := range in.SystemPartitionsToWipe {
		if !slices.Contains([]string{host.StatePartition, host.EphemeralPartition, "META"}, partition.Label) {
			return nil, fmt.Errorf("failed to get volume status with label %q: resource doesn't exist", partition.Label)
		}
	}
	return &machineapi.ResetResponse{Messages: []*machineapi.Reset{{ActorId: s.Power.Reset(in)}}}, nil
}
