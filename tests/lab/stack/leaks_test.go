package stack

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSieveLooksThroughEncodings(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	key := "-----BEGIN EC PRIVATE KEY-----\n" + strings.Repeat("x", 64)
	config := "machine:\n  key:\n" + encode([]byte(key))
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, err := zip.Write([]byte(config))
	require.NoError(t, err)
	require.NoError(t, zip.Close())
	userData := encode(zipped.Bytes())

	for title, text := range map[string]string{
		"PEM":                  key,
		"a config":             config,
		"a config in JSON":     fmt.Sprintf("%q", config),
		"JSON in JSON":         fmt.Sprintf("%q", fmt.Sprintf("%q", config)),
		"a zipped log":         zipped.String(),
		"user data":            `{"userData": "` + userData + `"}`,
		"user data, cut short": userData[:len(userData)-9],
		"a dump of a struct":   fmt.Sprintf("%#v", struct{ UserData []byte }{[]byte(userData)}),
	} {
		assert.NotEmpty(t, newSieve("PRIVATE KEY-----").leakingLines([]byte(text)), title)
		assert.Empty(t, newSieve("CERTIFICATE-----").leakingLines([]byte(text)), title)
	}
}

func TestOnlyTheProvidersDumpOfAServerPasses(t *testing.T) {
	dump := fmt.Sprintf("%#v", []byte("hunter2"))
	log := "Create Options: &servers.CreateOpts{UserData:" + dump + "}\nCreate Options: &ports.CreateOpts{Name:" + dump + "}\n"
	assert.Equal(t, []int{2}, newSieve("hunter2").leakingLines([]byte(log)))
}
