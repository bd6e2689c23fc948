package machined

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/controlplane"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kubelet"
)

type dataStream = grpc.ServerStreamingServer[common.Data]

// chunks writes to a stream in pieces of Talos's size, which do not end at line breaks.
type chunks struct{ stream dataStream }

func (c chunks) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, 4096) {
		if err := c.stream.Send(&common.Data{Bytes: chunk}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// records writes to a stream one line a message, as the kernel's log comes.
type records struct{ stream dataStream }

func (r records) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if err := r.stream.Send(&common.Data{Bytes: line}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Kubeconfig streams a gzipped tar with one file.
func (s *Server) Kubeconfig(_ *emptypb.Empty, stream dataStream) error {
	if err := s.requireControlPlane("kubeconfig"); err != nil {
		return err
	}
	kubeconfig, err := controlplane.AdminKubeconfig(s.Host.State().Config)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	headerErr := archive.WriteHeader(&tar.Header{Name: "kubeconfig", Size: int64(len(kubeconfig)), Mode: 0o600, ModTime: time.Now()})
	_, err = archive.Write(kubeconfig)
	if err := errors.Join(headerErr, err, archive.Close(), compressor.Close()); err != nil {
		return err
	}
	return stream.Send(&common.Data{Bytes: packed.Bytes()})
}

// Read serves the one file that clients rely on.
func (s *Server) Read(in *machineapi.ReadRequest, stream dataStream) error {
	if in.Path != "/proc/sys/kernel/random/boot_id" {
		return status.Errorf(codes.NotFound, "stat %s: no such file or directory", in.Path)
	}
	return stream.Send(&common.Data{Bytes: []byte(s.Host.BootID + "\n")})
}

// List serves the directories that clients rely on: first the directory itself, then its entries.
func (s *Server) List(in *machineapi.ListRequest, stream machineapi.MachineService_ListServer) error {
	root := path.Clean(in.Root)
	entries, err := os.ReadDir(map[string]string{constants.EtcdDataPath: s.Etcd.DataDir(), constants.KubeletPKIDir: kubelet.PKIDir(s.Host)}[root])
	if err != nil {
		return fmt.Errorf("lstat %s: no such file or directory", in.Root)
	}
	err = stream.Send(&machineapi.FileInfo{Name: root, RelativeName: ".", IsDir: true})
	for _, entry := range entries {
		info := &machineapi.FileInfo{Name: path.Join(root, entry.Name()), RelativeName: entry.Name(), IsDir: entry.IsDir()}
		err = errors.Join(err, stream.Send(info))
	}
	return err
}

// Logs streams the log of a service or of a static pod's container.
func (s *Server) Logs(in *machineapi.LogsRequest, stream dataStream) error {
	name := in.Id
	if in.Namespace != constants.SystemContainerdNamespace && in.Id != kubelet.ServiceID {
		var found bool
		if name, found = s.containerLog(in.Id); !found || in.Driver != common.ContainerDriver_CRI {
			return fmt.Errorf("container %q not found", in.Id)
		}
	}
	return s.sendLog(stream.Context(), name, int(in.TailLines), in.Follow, chunks{stream})
}

// Dmesg streams the node's own log, which Talos also writes to the kernel's.
func (s *Server) Dmesg(in *machineapi.DmesgRequest, stream dataStream) error {
	lines := -1
	if in.Tail {
		lines = 0
	}
	return s.sendLog(stream.Context(), host.NodeLog, lines, in.Follow, records{stream})
}

// sendLog writes a log's last lines, or all of it if lines is negative.
func (s *Server) sendLog(ctx context.Context, name string, lines int, follow bool, to io.Writer) error {
	file, err := os.Open(s.Host.LogPath(name))
	if err != nil {
		return fmt.Errorf("log %q was not registered", name)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if all := slices.Collect(bytes.Lines(text)); lines >= 0 && lines < len(all) {
		text = slices.Concat(all[len(all)-lines:]...)
	}
	_, err = to.Write(text)
	for err == nil && follow && host.Sleep(ctx, 250*time.Millisecond) {
		_, err = io.Copy(to, file)
	}
	return err
}

// Events streams the events of this boot. The first message is empty, to tell the client that it is subscribed.
func (s *Server) Events(in *machineapi.EventsRequest, stream machineapi.MachineService_EventsServer) error {
	next := 0
	if in.TailEvents >= 0 {
		next = max(0, len(s.Host.State().Events)-int(in.TailEvents))
	}
	if err := stream.Send(&machineapi.Event{Data: &anypb.Any{}, ActorId: in.WithActorId}); err != nil {
		return err
	}
	for state := range s.Host.States(stream.Context()) {
		for _, event := range state.Events[next:] {
			if in.WithActorId != "" && event.ActorId != in.WithActorId {
				continue
			}
			if err := stream.Send(event); err != nil {
				return err
			}
		}
		next = len(state.Events)
	}
	return nil
}
