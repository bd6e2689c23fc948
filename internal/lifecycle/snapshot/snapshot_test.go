package snapshot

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
	assert.True(t, IsDatabase(path))

	require.NoError(t, os.Truncate(path, 1<<19))
	assert.False(t, IsDatabase(path), "cut short")
	require.NoError(t, os.WriteFile(path, make([]byte, 1<<20), 0o600))
	assert.False(t, IsDatabase(path), "another kind of file")
}

func TestTryingADirectoryLeavesItEmpty(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(t.TempDir())
	require.NoError(t, TryDirectory(LocalPath("~/backups")))
	left, err := os.ReadDir(filepath.Join(home, "backups"))
	require.NoError(t, err)
	assert.Empty(t, left)
}
