package lifecycle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

const uploadChunk = 64 << 10

// risky leaves out the components that store nothing, and the removal of a node that has left etcd.
func risky(step planner.Step) bool {
	subject := step.Nodes[0]
	switch step.Action {
	case planner.Join, planner.Configure, planner.Upgrade:
		return subject.ControlPlane
	case planner.Evict, planner.Remove:
		return subject.Membership != planner.NoMember
	default:
		return step.Component == liveconfig.APIServer
	}
}

// snapshotPath sorts by time, and says what the snapshot came before.
func snapshotPath(directory string, action planner.Action, node string) string {
	stamp := time.Now().UTC().Format("20060102T150405.000Z")
	return filepath.Join(directory, fmt.Sprintf("etcd-%s-before-%s-%s.snapshot", stamp, action, url.PathEscape(node)))
}

// saveSnapshot writes an etcd snapshot that only its owner can read. The path appears only once the
// snapshot is whole and on disk.
func saveSnapshot(ctx context.Context, api cluster.Machine, path string, timeout time.Duration) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return cluster.Permanent(err)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return cluster.Permanent(err)
	}
	defer os.Remove(file.Name()) // It is gone after the rename.

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.EtcdSnapshot(ctx, &machineapi.EtcdSnapshotRequest{}, cluster.CallTimeout(timeout))
	if err == nil {
		err = probe.Receive(file, stream)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := checkSnapshot(file.Name()); err != nil {
		return err
	}
	return cluster.Permanent(os.Rename(file.Name(), path))
}

// checkSnapshot verifies the SHA-256 that ends a snapshot.
func checkSnapshot(path string) error {
	file, err := os.Open(path) //nolint:gosec // The user names the snapshot.
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	digest := sha256.New()
	if _, err := io.CopyN(digest, file, max(0, info.Size()-sha256.Size)); err != nil {
		return err
	}
	trailer, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if !bytes.Equal(trailer, digest.Sum(nil)) {
		return fmt.Errorf("%s is not a whole etcd snapshot: its checksum does not match; use a file from backup.directory or `talosctl etcd snapshot`", path)
	}
	return nil
}

func uploadSnapshot(ctx context.Context, api cluster.Machine, path string, timeout time.Duration) error {
	file, err := os.Open(path) //nolint:gosec // The user names the snapshot.
	if err != nil {
		return cluster.Permanent(err)
	}
	defer file.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.EtcdRecover(ctx, cluster.CallTimeout(timeout))
	if err != nil {
		return err
	}
	for {
		chunk := make([]byte, uploadChunk)
		size, err := file.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return cluster.Permanent(err)
		}
		// A failed Send leaves its reason to CloseAndRecv.
		if size == 0 || stream.Send(&common.Data{Bytes: chunk[:size]}) != nil {
			_, err := stream.CloseAndRecv()
			return err
		}
	}
}
