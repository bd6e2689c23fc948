// Package snapshot saves, checks and uploads snapshots of etcd.
package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"go.etcd.io/bbolt"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const uploadChunk = 64 << 10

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

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.EtcdSnapshot(ctx, &machineapi.EtcdSnapshotRequest{}, talosclient.CallTimeout(timeout))
	if err == nil {
		err = probe.Receive(file, stream)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := Check(file.Name()); err != nil {
		return err
	}
	return poll.Permanent(os.Rename(file.Name(), path))
}

// Check verifies the SHA-256 that ends a snapshot.
func Check(path string) error {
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

// IsDatabase reports whether the file is a whole copy of a member's own db, which has no checksum.
func IsDatabase(path string) bool {
	info, err := os.Stat(path)
	// etcd itself tells the two kinds apart by this.
	if err != nil || info.Size() == 0 || info.Size()%512 != 0 {
		return false
	}
	db, err := openDatabase(path)
	return err == nil && db.Close() == nil
}

// openDatabase refuses a file that was cut short, since reading past its end would crash.
func openDatabase(path string) (*bbolt.DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return nil, err
	}
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// IsOfAnotherCluster reports whether a snapshot has bootstrap tokens, and none with this id. Talos stores the one from
// the secrets under its id. A file that cannot be read is left to the restore to refuse.
func IsOfAnotherCluster(path, tokenID string) bool {
	db, err := openDatabase(LocalPath(path))
	if err != nil {
		return false
	}
	defer db.Close()
	const prefix = "/registry/secrets/kube-system/bootstrap-token-"
	var some, ours bool
	err = db.View(func(tx *bbolt.Tx) error {
		revisions := tx.Bucket([]byte("key"))
		if revisions == nil {
			return nil
		}
		return revisions.ForEach(func(_, entry []byte) error {
			// An entry begins with its key, after a tag and a length.
			if _, id, found := bytes.Cut(entry[:min(len(entry), 2*len(prefix))], []byte(prefix)); found {
				some, ours = true, ours || bytes.HasPrefix(id, []byte(tokenID))
			}
			return nil
		})
	})
	return err == nil && some && !ours
}

// Upload sends a snapshot to a node that is about to be bootstrapped.
func Upload(ctx context.Context, api talosclient.API, path string, timeout time.Duration) error {
	file, err := os.Open(path) //nolint:gosec // The user names the snapshot.
	if err != nil {
		return poll.Permanent(err)
	}
	defer file.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.EtcdRecover(ctx, talosclient.CallTimeout(timeout))
	if err != nil {
		return err
	}
	for {
		chunk := make([]byte, uploadChunk)
		size, err := file.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return poll.Permanent(err)
		}
		// A failed Send leaves its reason to CloseAndRecv.
		if size == 0 || stream.Send(&common.Data{Bytes: chunk[:size]}) != nil {
			_, err := stream.CloseAndRecv()
			return err
		}
	}
}

// SaveCommands tells how to save the data of a node by hand.
func SaveCommands(address netip.Addr) string {
	return fmt.Sprintf("`talosctl --nodes %s etcd snapshot etcd.snapshot`, or if its etcd does not run, "+
		"`talosctl --nodes %[1]s copy /var/lib/etcd/member/snap/db .`", address)
}
