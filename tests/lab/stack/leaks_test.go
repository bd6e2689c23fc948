package stack

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRevealsLooksThroughUserData(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	config := "key: " + encode([]byte("-----BEGIN EC PRIVATE KEY-----\n"+strings.Repeat("x", 64)))
	var userData bytes.Buffer
	zip := gzip.NewWriter(&userData)
	_, err := zip.Write([]byte(config))
	require.NoError(t, err)
	require.NoError(t, zip.Close())
	state := []byte(`{"userData": "` + encode(userData.Bytes()) + `"}`)

	assert.True(t, reveals(state, map[string]bool{"PRIVATE KEY-----": true}))
	assert.False(t, reveals(state, map[string]bool{"CERTIFICATE-----": true}))
}
