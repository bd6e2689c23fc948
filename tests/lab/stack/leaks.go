package stack

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// shortestEncoded is the length of the shortest base64 that is decoded: that of a password of 12 characters.
const shortestEncoded = 16

var (
	// A token or shared secret under its name: in YAML, in JSON, or in the wrapper of an exported secret.
	namedSecret = regexp.MustCompile(
		`(?i)(?:token|secret)\\*"?: ?(?:\{\s*"4dabf[^}]*?"plaintext": ?)?[\\"]*([a-z0-9]{6}\.[a-z0-9]{16}|[a-z0-9+/]{43}=)`)
	// Go's %#v of a byte slice.
	byteList = regexp.MustCompile(`\[\](?:uint8|byte)\{((?:0x[0-9a-f]{1,2}(?:, )?)+)`)
)

// serverDump marks the debug message in which the OpenStack provider prints a new server's user data. No program can
// turn it off, so docs/security.md warns of it, and it is the one line that the sweep lets pass.
var serverDump = []byte("servers.CreateOpts{")

// Verbose returns the flags that make an up or a preview print every diff, and the engine log at level 9, for
// [Stack.RequireNoLeaks] to read. They leave out --logflow, under which language hosts log whatever they marshal.
func Verbose() []string { return []string{"--diff", "-v=9"} }

// RequireNoLeaks fails if a private key, one of the cluster's tokens or shared secrets, or one of the test's own
// secrets is readable in anything that Pulumi has printed or written for this stack: output, errors, engine events,
// logs, the state and its old checkpoints. Call it before destroying the stack.
func (s *Stack) RequireNoLeaks(t lab.T, secrets ...string) {
	t.Helper()
	for _, match := range namedSecret.FindAllSubmatch(s.Export(t), -1) {
		secrets = append(secrets, string(match[1]))
	}
	require.NotEmpty(t, secrets, "the stack holds no secrets to look for")
	search := newSieve(append(secrets, "PRIVATE KEY-----")...)

	var leaks []string
	inspect := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if lines := search.leakingLines(data); len(lines) > 0 {
			first := slices.Collect(bytes.Lines(unzipped(data)))[lines[0]-1]
			kept := fmt.Sprintf("%s.leak%d", s.log, len(leaks)+1) // The stack's own files end with the lab.
			leaks = append(leaks, fmt.Sprintf("%s: %d lines; the first is saved in %s", path, len(lines), kept))
			err = os.WriteFile(kept, first, 0o600)
		}
		return err
	}
	require.NoError(t, filepath.WalkDir(s.root, inspect))
	require.NoError(t, filepath.WalkDir(s.log, inspect))
	require.Empty(t, leaks, "these files hold key material in the clear")
}

// sieve finds secrets through any layers of base64, gzip and lists of bytes.
type sieve struct {
	secrets [][]byte
	// decoded remembers the verdict on each piece of base64, as logs and checkpoints repeat themselves.
	decoded map[string]bool
}

func newSieve(secrets ...string) *sieve {
	s := &sieve{decoded: map[string]bool{}}
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		s.secrets = append(s.secrets, []byte(secret))
	}
	return s
}

// leakingLines returns the numbers of a file's lines that reveal a secret.
func (s *sieve) leakingLines(file []byte) (numbers []int) {
	number := 0
	for line := range bytes.Lines(unzipped(file)) {
		if number++; !bytes.Contains(line, serverDump) && s.reveals(line) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (s *sieve) reveals(data []byte) bool {
	if slices.ContainsFunc(s.secrets, func(secret []byte) bool { return bytes.Contains(data, secret) }) {
		return true
	}
	for _, list := range byteList.FindAllSubmatch(data, -1) {
		if s.reveals(unzipped(listedBytes(list[1]))) {
			return true
		}
	}
	for len(data) > 0 {
		length := 0
		for length < len(data) && isBase64(data[length]) {
			length++
		}
		if length >= shortestEncoded && s.revealsEncoded(data[:length]) {
			return true
		}
		// The letter of an escape, such as the n of \n, is no part of what follows.
		if length+1 < len(data) && data[length] == '\\' && data[length+1] != '\\' {
			length++
		}
		data = data[min(length+1, len(data)):]
	}
	return false
}

func (s *sieve) revealsEncoded(text []byte) bool {
	verdict, seen := s.decoded[string(text)]
	if !seen {
		plain, _ := base64.RawStdEncoding.AppendDecode(nil, text) // What comes before a cut counts too.
		verdict = s.reveals(unzipped(plain))
		s.decoded[string(text)] = verdict
	}
	return verdict
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

func listedBytes(list []byte) (data []byte) {
	for number := range bytes.SplitSeq(list, []byte(", ")) {
		digits := append([]byte("00"), bytes.TrimPrefix(number, []byte("0x"))...)
		data, _ = hex.AppendDecode(data, digits[len(digits)-2:]) // The pattern admits only digits.
	}
	return data
}

func unzipped(data []byte) []byte {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		if unzip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(unzip) // What a truncated stream gives away counts too.
		}
	}
	return data
}
