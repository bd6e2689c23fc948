package bucket

import (
	"bytes"
	"io"
	"testing"

	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyItsPasswordOpensAWholeSnapshot(t *testing.T) {
	for _, size := range []int{1, blockSize, 257*blockSize + 1} {
		plain := bytes.Repeat([]byte("s"), size)
		var sealed, opened bytes.Buffer
		require.NoError(t, encrypt(&sealed, bytes.NewReader(plain), "ours"))
		stored := sealed.Bytes()
		assert.False(t, bytes.Contains(stored, []byte("ssssssss")))
		require.NoError(t, decrypt(&opened, bytes.NewReader(stored), "ours"))
		assert.True(t, bytes.Equal(plain, opened.Bytes()), size)

		require.ErrorIs(t, decrypt(io.Discard, bytes.NewReader(stored), "theirs"), errUnreadable)
		assert.ErrorIs(t, decrypt(io.Discard, bytes.NewReader(stored[:len(stored)-1]), "ours"), errUnreadable)
	}
}

func TestThePasswordIsAStoredFormat(t *testing.T) {
	bundle := &secrets.Bundle{Secrets: &secrets.Secrets{SecretboxEncryptionSecret: "key"}}
	assert.Equal(t, "c6ea4fddfe30b2e0013c9604199eb55a54ca5dc053c757d203e212f7280c1181", Password(bundle))
}
