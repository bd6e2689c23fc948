package stack

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

var (
	// A token or shared secret under its name: in YAML, in JSON, or in the wrapper of an exported secret.
	namedSecret = regexp.MustCompile(
		`(?i)(?:token|secret)\\*"?: ?(?:\{\s*"4dabf[^}]*?"plaintext": ?)?[\\"]*([a-z0-9]{6}\.[a-z0-9]{16}|[a-z0-9+/]{43}=)`)
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{64,}={0,2}`)
)

// RequireNoLeaks fails if a private key, or one of the cluster's tokens or shared secrets, is readable in anything
// that Pulumi has printed or written for this stack, old checkpoints included. Call it before destroying the stack.
func (s *Stack) RequireNoLeaks(t lab.T) {
	t.Helper()
	needles := map[string]bool{}
	for _, match := range namedSecret.FindAllSubmatch(s.Export(t), -1) {
		needles[string(match[1])] = true
	}
	require.NotEmpty(t, needles, "the stack holds no secrets to look for")
	needles["PRIVATE KEY-----"] = true

	var leaking []string
	inspect := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if reveals(data, needles) {
			leaking = append(leaking, path)
		}
		return err
	}
	require.NoError(t, filepath.WalkDir(s.root, inspect))
	require.NoError(t, filepath.WalkDir(s.log, inspect))
	require.Empty(t, leaking, "these files hold key material in the clear")
}

// reveals looks through any layers of base64 and gzip.
func reveals(data []byte, needles map[string]bool) bool {
	if unzip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(unzip) // What a truncated stream gives away counts too.
	}
	for needle := range needles {
		if bytes.Contains(data, []byte(needle)) {
			return true
		}
	}
	for _, run := range base64Run.FindAll(bytes.ReplaceAll(data, []byte(`\n`), []byte("\n")), -1) {
		decoded, _ := base64.StdEncoding.AppendDecode(nil, run)
		if reveals(decoded, needles) {
			return true
		}
	}
	return false
}
