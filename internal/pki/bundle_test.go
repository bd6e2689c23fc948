package pki_test

import (
	"strings"
	"testing"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

func TestBundle(t *testing.T) {
	bundle, err := secrets.NewBundle(secrets.NewFixedClock(time.Now()), config.TalosVersion1_12)
	require.NoError(t, err)
	text, err := pki.EncodeBundle(bundle)
	require.NoError(t, err)

	t.Run("the fingerprint follows the keys and not the file", func(t *testing.T) {
		saved, err := pki.ParseBundle("\ufeff# ours\r\n" + strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		assert.Equal(t, pki.Fingerprint(bundle), pki.Fingerprint(saved))
		saved.Secrets.SecretboxEncryptionSecret = "other"
		assert.NotEqual(t, pki.Fingerprint(bundle), pki.Fingerprint(saved))
	})

	t.Run("a wrong text is explained and not quoted", func(t *testing.T) {
		for wrong, want := range map[string]string{
			"hunter2.yaml":                      "not the file's name",
			"cluster: [hunter2]":                "not a Talos secrets bundle",
			"cluster: {id: a, secret: hunter2}": "certs is required",
			text[:len(text)/2]:                  "talosctl gen secrets",
			strings.Repeat("hunter2", 1<<16):    "far more than a bundle",
		} {
			_, err := pki.ParseBundle(wrong)
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	})
}
