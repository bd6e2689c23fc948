package pki_test

import (
	"encoding/base64"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

var newBundle = sync.OnceValues(func() (*secrets.Bundle, error) {
	return secrets.NewBundle(secrets.NewFixedClock(time.Now()), config.TalosVersion1_12)
})

func TestBundle(t *testing.T) {
	bundle, err := newBundle()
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
		encoded := base64.StdEncoding.EncodeToString
		for wrong, want := range map[string]string{
			"hunter2.yaml":                                   "not the file's name",
			"cluster: [hunter2]":                             "not a Talos secrets bundle",
			"cluster: {id: a, secret: hunter2}":              "certs is required",
			"```\n" + text + "```":                           "remove the Markdown fence",
			text + "---\n" + text:                            "several documents",
			"{certs: 'ENC[hunter2]', sops: {mac: 'ENC[x]'}}": "still encrypted with SOPS",
			strings.Replace(text, encoded(bundle.Certs.K8s.Key), encoded(bundle.Certs.Etcd.Key), 1): "the key of certs.k8s does not match",
			"# hunter2":                      "not a Talos secrets bundle",
			text[:len(text)/2]:               "talosctl gen secrets",
			strings.Repeat("hunter2", 1<<16): "far more than a bundle",
		} {
			_, err := pki.ParseBundle(wrong)
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	})
}

func FuzzParseBundle(f *testing.F) {
	bundle, err := newBundle()
	require.NoError(f, err)
	text, err := pki.EncodeBundle(bundle)
	require.NoError(f, err)
	for _, seed := range []string{text, "\t" + strings.ReplaceAll(text, "\n", "\n\t"), "certs: {os: {crt: YQ==}, etcd: null}", "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := pki.ParseBundle(text)
		if err != nil {
			assert.NotContains(t, err.Error(), bundle.TrustdInfo.Token)
			return
		}
		encoded, err := pki.EncodeBundle(parsed)
		require.NoError(t, err)
		again, err := pki.ParseBundle(encoded)
		require.NoError(t, err)
		assert.Equal(t, pki.Fingerprint(parsed), pki.Fingerprint(again))
		assert.Equal(t, pki.AuthoritiesOf(parsed), pki.AuthoritiesOf(again))
	})
}
