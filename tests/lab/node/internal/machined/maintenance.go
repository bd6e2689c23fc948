package machined

import (
	"context"
	"fmt"
	"strings"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	cosiserver "github.com/cosi-project/runtime/pkg/state/protobuf/server"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/api/storage"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/apid"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// Maintenance is the machine service of a node that has no config. It ignores which node a call is meant for.
type Maintenance struct {
	machineapi.UnimplementedMachineServiceServer

	Host *host.Host
	// Accept receives each valid config.
	Accept func(config.Provider)
}

// Register adds every service of maintenance mode.
func (m *Maintenance) Register(registrar grpc.ServiceRegistrar) {
	machineapi.RegisterMachineServiceServer(registrar, m)
	storage.RegisterStorageServiceServer(registrar, &disks{host: m.Host})
	cosiapi.RegisterStateServer(registrar, cosiserver.NewState(apid.ForAnyone(m.Host.Resources.State)))
}

// Version is refused, as it is to any caller outside SideroLink.
func (*Maintenance) Version(context.Context, *emptypb.Empty) (*machineapi.VersionResponse, error) {
	return nil, status.Error(codes.Unimplemented, "API is not implemented in maintenance mode")
}

// ApplyConfiguration takes a config from anyone. Its reply leaves the mode unset, which reads as REBOOT.
func (m *Maintenance) ApplyConfiguration(ctx context.Context, in *machineapi.ApplyConfigurationRequest) (*machineapi.ApplyConfigurationResponse, error) {
	if in.Mode == modeNoReboot || in.Mode == modeStaged {
		return nil, status.Errorf(codes.Unimplemented, "apply configuration --mode='%s' is not supported in maintenance mode",
			strings.ReplaceAll(strings.ToLower(in.Mode.String()), "_", "-"))
	}
	cfg, err := configs.Parse(m.Host.Image, in.Data)
	if err != nil {
		return nil, reject(m.Host, in, codes.Unknown, fmt.Errorf("failed to parse config: %w", err))
	}
	warnings, err := configs.Validate(ctx, m.Host, cfg, configs.Mode{Platform: m.Host.Spec.Platform})
	if err != nil {
		return nil, reject(m.Host, in, codes.InvalidArgument, fmt.Errorf("configuration validation failed: %w", err))
	}
	reply := &machineapi.ApplyConfiguration{Warnings: warnings}
	if in.DryRun {
		reply.ModeDetails = "Dry run summary:\nNode is running in maintenance mode and does not have a config yet."
	} else {
		m.Accept(cfg)
	}
	return &machineapi.ApplyConfigurationResponse{Messages: []*machineapi.ApplyConfiguration{reply}}, nil
}
