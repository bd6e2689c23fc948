// Package snapshot saves, checks and uploads snapshots of etcd.
package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// LocalPath reads a leading ~ as a shell would. Requests keep the ~, since another user may deploy the stack next.
func LocalPath(path string) string {
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(path, "~"); found && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

func createPartial(directory string) (*os.File, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(directory, ".partial-*")
}

// TryDirectory makes a folder if it is missing, and fails unless a snapshot could be saved in it.
func TryDirectory(directory string) error {
	file, err := createPartial(directory)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// Save writes an etcd snapshot that only its owner can read. The path appears only once the
// snapshot is whole and on disk.
func Save(ctx context.Context, api talosclient.API, path string, timeout time.Duration) error {
	file, err := createPartial(filepath.Dir(path))
	if err != nil {
		return poll.Permanent(err)
	}
	defer os.Remove(file.Name()) // It is gone after the rename.

	if err := errors.Join(fetch(ctx, api, file, timeout), file.Sync(), file.Close()); err != nil {
		return err
	}
	return poll.Permanent(os.Rename(file.Name(), path))
}

// Store is [Save] for a bucket. It returns the snapshot's URL.
func Store(ctx context.Context, api talosclient.API, in bucket.Bucket, name string, timeout time.Duration) (string, error) {
	content := bucket.Pipe(func(to io.Writer) error { return fetch(ctx, api, to, timeout) })
	defer content.Close()
	return in.Save(ctx, name, content)
}

// fetch fails unless the snapshot that it has written is whole.
func fetch(ctx context.Context, api talosclient.API, to io.Writer, timeout time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.EtcdSnapshot(ctx, &machineapi.EtcdSnapshotRequest{}, talosclient.CallTimeout(timeout))
	if err != nil {
		return err
	}
	sum := &checksum{digest: sha256.New()}
	return cmp.Or(probe.Receive(io.MultiWriter(to, sum), stream), sum.verify())
}

// checksum verifies the SHA-256 that ends a snapshot.
type checksum struct {
	digest  hash.Hash
	trailer []byte
}

func (c *checksum) Write(data []byte) (int, error) {
	c.trailer = append(c.trailer, data...)
	body := max(0, len(c.trailer)-sha256.Size)
	c.digest.Write(c.trailer[:body])
	c.trailer = slices.Delete(c.trailer, 0, body)
	return len(data), nil
}

func (c *checksum) verify() error {
	if !bytes.Equal(c.trailer, c.digest.Sum(nil)) {
		return errors.New("it is not a whole etcd snapshot: its checksum does not match; use one from backup or `talosctl etcd snapshot`")
	}
	return nil
}

// SaveCommands tells how to save the data of a node by hand.
func SaveCommands(address netip.Addr) string {
	return fmt.Sprintf("`talosctl --nodes %s etcd snapshot etcd.snapshot`, or if its etcd does not run, "+
		"`talosctl --nodes %[1]s copy /var/lib/etcd/member/snap/db .`", address)
}
