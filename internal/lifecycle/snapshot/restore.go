package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	"go.etcd.io/bbolt"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

const uploadChunk = 64 << 10

// Source is a snapshot to restore from.
type Source struct {
	Name string
	// Raw says that it is a copy of a member's own db.
	Raw  bool
	open func(context.Context) (io.ReadCloser, error)
}

// Find returns what recovery.snapshot names. The bucket is nil for a local file. It reads only enough to tell that a
// snapshot in a bucket is there, and that the secrets open it.
func Find(ctx context.Context, typed string, in *bucket.Bucket) (_ Source, err error) {
	if in == nil {
		path := LocalPath(typed)
		open := func(context.Context) (io.ReadCloser, error) { return os.Open(path) } //nolint:gosec // The user names the snapshot.
		return Source{Name: path, Raw: IsDatabase(path), open: open}, nil
	}
	found := *in
	if typed == plan.LatestSnapshot {
		if found, err = in.Latest(ctx); err != nil {
			return Source{}, err
		}
	}
	source := Source{Name: found.Name(), open: found.Open}
	return source, source.read(ctx, func(content io.Reader) error {
		_, err := io.CopyN(io.Discard, content, 1)
		return err
	})
}

func (s Source) read(ctx context.Context, use func(io.Reader) error) error {
	content, err := s.open(ctx)
	if err == nil {
		defer content.Close()
		err = use(content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// Check fails unless the snapshot is whole.
func (s Source) Check(ctx context.Context) error {
	if s.Raw {
		return nil
	}
	return s.read(ctx, func(content io.Reader) error {
		sum := &checksum{digest: sha256.New()}
		_, err := io.Copy(sum, content)
		return cmp.Or(err, sum.verify())
	})
}

// Upload sends the snapshot to a node that is about to be bootstrapped.
func (s Source) Upload(ctx context.Context, api talosclient.API, timeout time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return s.read(ctx, func(content io.Reader) error {
		stream, err := api.EtcdRecover(ctx, talosclient.CallTimeout(timeout))
		if err != nil {
			return err
		}
		for {
			chunk, err := io.ReadAll(io.LimitReader(content, uploadChunk))
			if err != nil {
				return err
			}
			// A failed Send leaves its reason to CloseAndRecv.
			if len(chunk) == 0 || stream.Send(&common.Data{Bytes: chunk}) != nil {
				_, err := stream.CloseAndRecv()
				return err
			}
		}
	})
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
