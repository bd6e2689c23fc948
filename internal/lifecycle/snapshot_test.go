package lifecycle

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

func TestOnlyAWholeDatabaseStandsForASnapshot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := bbolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("key"))
		require.NoError(t, err)
		return bucket.Put([]byte("large"), make([]byte, 1<<20))
	}))
	require.NoError(t, db.Close())
	assert.True(t, isDatabase(path))

	require.NoError(t, os.Truncate(path, 1<<19))
	assert.False(t, isDatabase(path), "cut short")
	require.NoError(t, os.WriteFile(path, make([]byte, 1<<20), 0o600))
	assert.False(t, isDatabase(path), "another kind of file")
}

func TestTheBackupDirectoryIsTriedAtOnce(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(t.TempDir())
	r := &rollout{want: RolloutRequest{BackupDirectory: "~/backups"}}
	require.NoError(t, r.tryBackupDirectory())
	left, err := os.ReadDir(filepath.Join(home, "backups"))
	require.NoError(t, err)
	assert.Empty(t, left)

	r.want.BackupDirectory = filepath.Join(os.DevNull, "backups")
	assert.ErrorContains(t, r.tryBackupDirectory(), "backup.directory: ")
}
