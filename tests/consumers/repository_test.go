package consumers

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const gitHost = "git.example.com"

// repository is a git server in the lab, whose one commit holds the checkout's files as they are now.
type repository struct {
	url, commit string
	// env makes git, Go and Pulumi trust the server, and takes the module's own URL to it.
	env []string
}

func serveRepository(t *testing.T, l *lab.Lab) repository {
	root := filepath.Join(l.Dir, "git")
	commit := commitCheckout(t, filepath.Join(root, "hatalos", "pulumi-hatalos.git"))
	git, err := exec.LookPath("git")
	require.NoError(t, err)

	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// CGI must know a body's length. Git reports one that was cut short.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, r)
	})
	certificate, err := l.Fabric.ServeHTTPS(netip.MustParseAddr("127.0.0.90"), []string{gitHost}, handler)
	require.NoError(t, err)
	trusted := filepath.Join(l.Dir, "trusted.pem")
	require.NoError(t, os.WriteFile(trusted, append(certificate, read(t, os.Getenv("SSL_CERT_FILE"))...), 0o600))

	url := "https://" + gitHost + "/hatalos/pulumi-hatalos"
	return repository{url: url, commit: commit, env: []string{
		"SSL_CERT_FILE=" + trusted, "GIT_SSL_CAINFO=" + trusted, "GOPRIVATE=" + module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + url + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}
}

// commitCheckout gives the same files the same hash, so that Go's build cache serves the next run.
func commitCheckout(t *testing.T, gitDir string) string {
	env := os.Environ()
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, who+"_NAME=lab", who+"_EMAIL=lab@example.com", who+"_DATE=2026-01-01T00:00:00Z")
	}
	git := func(args ...string) string {
		return run(t, checkout(t), env, "git", append([]string{"--git-dir", gitDir, "--work-tree", "."}, args...)...)
	}
	run(t, "", env, "git", "init", "--bare", "--initial-branch=main", gitDir)
	// Go leaves the tests out of the module, as they are a module of their own.
	git("add", "--", ".", ":!tests")
	git("commit", "--message", "The checkout")
	return strings.TrimSpace(git("rev-parse", "HEAD"))
}

// keepOutOfModuleCache covers the places where Go would keep this made-up commit, for as long as the lab lasts.
func keepOutOfModuleCache(t *testing.T) {
	cache := strings.TrimSpace(run(t, "", os.Environ(), "go", "env", "GOMODCACHE"))
	for _, dir := range []string{filepath.Dir(module), "cache/download/" + filepath.Dir(module), "cache/vcs"} {
		require.NoError(t, os.MkdirAll(filepath.Join(cache, dir), 0o755))
		require.NoError(t, unix.Mount("tmpfs", filepath.Join(cache, dir), "tmpfs", 0, ""))
	}
}
