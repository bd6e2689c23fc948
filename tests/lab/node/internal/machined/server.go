// Package machined answers the Talos API's calls for this node.
package machined

import (
	"context"
	"runtime"
	"sync"
	"time"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/safe"
	cosiserver "github.com/cosi-project/runtime/pkg/state/protobuf/server"
	"github.com/siderolabs/talos/pkg/machinery/api/cluster"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/api/storage"
	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/apid"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/health"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// Power starts the sequences that end a boot. Each returns at once, with the actor id that its events will carry.
type Power interface {
	Reboot(reason string) string
	Shutdown(drain bool) string
	Upgrade(reference string, image machine.Image, drain bool) string
	Reset(request *machineapi.ResetRequest) string
}

// Server is the machine service of a configured node.
type Server struct {
	machineapi.UnimplementedMachineServiceServer

	Host  *host.Host
	Mode  configs.Mode
	Etcd  *etcd.Service
	Power Power

	applying sync.Mutex
	// revert undoes a config that was applied in try mode.
	revert *time.Timer
}

// Register adds every service of a configured node.
func (s *Server) Register(registrar grpc.ServiceRegistrar) {
	machineapi.RegisterMachineServiceServer(registrar, s)
	storage.RegisterStorageServiceServer(registrar, &disks{host: s.Host})
	cluster.RegisterClusterServiceServer(registrar, &health.Server{Host: s.Host})
	cosiapi.RegisterStateServer(registrar, cosiserver.NewState(apid.ForCallers(s.Host.Resources.State)))
}

func (s *Server) requireControlPlane(call string) error {
	if !s.Host.State().IsControlPlane() {
		return status.Errorf(codes.Unimplemented, "%s is only available on control plane nodes", call)
	}
	return nil
}

// Version reports the running Talos.
func (s *Server) Version(context.Context, *emptypb.Empty) (*machineapi.VersionResponse, error) {
	return &machineapi.VersionResponse{Messages: []*machineapi.Version{{
		Version:  &machineapi.VersionInfo{Tag: s.Host.Image.Version, GoVersion: runtime.Version(), Os: "linux", Arch: s.Host.Spec.Arch},
		Platform: &machineapi.PlatformInfo{Name: string(s.Host.Spec.Platform), Mode: s.Mode.String()},
		Features: &machineapi.FeaturesInfo{Rbac: true},
	}}}, nil
}

// Hostname reports the short hostname.
func (s *Server) Hostname(context.Context, *emptypb.Empty) (*machineapi.HostnameResponse, error) {
	return &machineapi.HostnameResponse{Messages: []*machineapi.Hostname{{Hostname: s.Host.State().Network.Hostname.Hostname}}}, nil
}

// Memory reports the spec's memory, half of it free.
func (s *Server) Memory(context.Context, *emptypb.Empty) (*machineapi.MemoryResponse, error) {
	kib := s.Host.Spec.MemoryMiB << 10
	return &machineapi.MemoryResponse{Messages: []*machineapi.Memory{{
		Meminfo: &machineapi.MemInfo{Memtotal: kib, Memfree: kib / 2, Memavailable: kib / 2},
	}}}, nil
}

// ImagePull succeeds unless a fault says otherwise.
func (s *Server) ImagePull(_ context.Context, in *machineapi.ImagePullRequest) (*machineapi.ImagePullResponse, error) {
	if err := s.Host.State().Pull(in.Reference); err != nil {
		return nil, status.Errorf(codes.NotFound, "error pulling image: %s", err)
	}
	return &machineapi.ImagePullResponse{Messages: []*machineapi.ImagePull{{}}}, nil
}

// GenerateClientConfiguration issues a talosconfig with the given roles.
func (s *Server) GenerateClientConfiguration(_ context.Context, in *machineapi.GenerateClientConfigurationRequest) (*machineapi.GenerateClientConfigurationResponse, error) {
	state := s.Host.State()
	if !state.IsControlPlane() {
		return nil, status.Error(codes.FailedPrecondition, "client configuration (talosconfig) can't be generated on worker nodes")
	}
	ca := state.Config.Machine().Security().IssuingCA()
	pair, err := pki.Leaf{Organization: in.Roles, Usage: pki.Client, Lifetime: in.CrtTtl.AsDuration()}.Issue(ca)
	if err != nil {
		return nil, err
	}
	talosconfig, err := clientconfig.NewConfig(state.Config.Cluster().Name(), nil, ca.Crt, &pki.Authority{Crt: pair.Crt, Key: pair.Key}).Bytes()
	return &machineapi.GenerateClientConfigurationResponse{Messages: []*machineapi.GenerateClientConfiguration{{
		Ca: ca.Crt, Crt: pair.Crt, Key: pair.Key, Talosconfig: talosconfig,
	}}}, err
}

type disks struct {
	storage.UnimplementedStorageServiceServer

	host *host.Host
}

// Disks lists the block devices.
func (d *disks) Disks(ctx context.Context, _ *emptypb.Empty) (*storage.DisksResponse, error) {
	installation, err := d.host.Disk.Installation()
	if err != nil {
		return nil, err
	}
	all, err := safe.StateListAll[*block.Disk](ctx, d.host.Resources.State)
	if err != nil {
		return nil, err
	}
	return &storage.DisksResponse{Messages: []*storage.Disks{{Disks: safe.ToSlice(all, func(disk *block.Disk) *storage.Disk {
		spec := disk.TypedSpec()
		return &storage.Disk{DeviceName: spec.DevPath, Size: spec.Size, Type: storage.Disk_SSD, SystemDisk: spec.DevPath == installation.Device}
	})}}}, nil
}
