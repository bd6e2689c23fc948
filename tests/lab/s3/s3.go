// Package s3 runs a real S3 server, SeaweedFS, on the operator's host.
package s3

import (
	"bytes"
	"net/netip"
	"os"
	"os/exec"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// The one key of a store.
const (
	AccessKeyID     = "lab"
	SecretAccessKey = "the-secret-of-the-lab-bucket"
)

var weed = tools.Conda{Name: "weed", Packages: []string{"seaweedfs=4.18"}}

// Tools returns the server, and the client that tests judge by.
func Tools() []tools.Tool { return []tools.Tool{weed, tools.Rclone} }

// Store is a running server.
type Store struct {
	// Endpoint is its URL.
	Endpoint string
}

// Start returns once a store at an address of the operator's has the bucket. It stops when the test ends.
func Start(t lab.T, l *lab.Lab, address netip.Addr, bucket string) Store {
	t.Helper()
	dir, err := os.MkdirTemp(l.Dir, "s3-")
	require.NoError(t, err)
	log, err := os.Create(l.LogPath("s3"))
	require.NoError(t, err)
	server := exec.Command(weed.Name, "server", "-s3", "-dir="+dir, "-ip="+address.String(), "-master.volumeSizeLimitMB=256", "-volume.max=50")
	server.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID="+AccessKeyID, "AWS_SECRET_ACCESS_KEY="+SecretAccessKey)
	server.Stdout, server.Stderr = log, log
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		require.NoError(t, server.Process.Kill())
		_ = server.Wait() // It was killed.
		require.NoError(t, log.Close())
	})
	store := Store{Endpoint: "http://" + netip.AddrPortFrom(address, 8333).String()}
	lab.Eventually(t, 2*time.Minute, "the bucket", func() error {
		return store.Command(t, "--low-level-retries=1", "mkdir", "store:"+bucket).Run()
	})
	return store
}

// Command returns rclone with the store as its remote named store.
func (s Store) Command(t lab.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "rclone", args...)
	cmd.Env = append(os.Environ(), "RCLONE_CONFIG=/dev/null", "RCLONE_CONFIG_STORE_TYPE=s3", "RCLONE_CONFIG_STORE_PROVIDER=SeaweedFS",
		"RCLONE_CONFIG_STORE_ENDPOINT="+s.Endpoint, "RCLONE_CONFIG_STORE_ACCESS_KEY_ID="+AccessKeyID, "RCLONE_CONFIG_STORE_SECRET_ACCESS_KEY="+SecretAccessKey)
	return cmd
}

// Rclone returns the output of a call that must succeed.
func (s Store) Rclone(t lab.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := s.Command(t, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}
