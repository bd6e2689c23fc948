package consumers

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func testArchive(t *testing.T) {
	const spokeAddress, hubAddress = "192.168.60.11", "192.168.60.21"
	l := lab.New(t)
	s := stack.FromYAML(t, l, read(t, "testdata", "two-clusters.yaml"))
	s.SetSecret(t, "hubAddress", hubAddress)

	dist := filepath.Join(l.Dir, "dist")
	// Another platform, or a release's flags, would compile every dependency again.
	run(t, checkout(t), s.Env, "make", "dist", "VERSION=v"+stamped, "DIST_DIR="+dist,
		"PLATFORMS="+runtime.GOOS+"-"+runtime.GOARCH, "RELEASE_BUILD=go build")
	run(t, dist, s.Env, "sha256sum", "--check", "pulumi-resource-hatalos-v"+stamped+"-checksums.txt")
	// Pulumi chooses the archive's name itself.
	releases := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer releases.Close()
	s.Pulumi(t, "plugin", "install", "resource", "hatalos", stamped, "--server", releases.URL)

	t.Run("the plugin's schema is stamped and valid", func(t *testing.T) {
		schema := run(t, s.Dir, s.Env, "sh", "-c", "pulumi package get-schema hatalos@"+stamped+" >schema.json && cat schema.json")
		assert.Contains(t, schema, `"version": "`+stamped+`"`)
		s.Pulumi(t, "schema", "check", "schema.json")
	})

	l.Metal("192.168.60.0/24").Boot(t, spokeAddress, hubAddress)
	s.Up(t)
	var outputs struct{ SpokeKubeconfig, SpokeTalosconfig, Schematic string }
	s.Outputs(t, &outputs)
	hub := s.Cluster(t)
	spoke := &lab.Cluster{Kubeconfig: filepath.Join(l.Dir, "kubeconfig"), Talosconfig: filepath.Join(l.Dir, "talosconfig")}
	write(t, spoke.Kubeconfig, outputs.SpokeKubeconfig)
	write(t, spoke.Talosconfig, outputs.SpokeTalosconfig)

	t.Run("two clusters in one stack share nothing", func(t *testing.T) {
		requireWorking(t, hub, hubAddress)
		requireWorking(t, spoke, spokeAddress)
		_, err := hub.Talosctl("-e", spokeAddress, "-n", spokeAddress, "version")
		assert.ErrorContains(t, err, "certificate")
		assert.NotEqual(t, hub.MustKubectl(t, "config", "current-context"), spoke.MustKubectl(t, "config", "current-context"))
	})

	t.Run("unknown and secret outputs reach nested inputs", func(t *testing.T) {
		require.NotEmpty(t, outputs.Schematic)
		config := spoke.MustTalosctl(t, "-n", spokeAddress, "get", "machineconfig", "v1alpha1", "-o", "yaml")
		assert.True(t, strings.Contains(config, outputs.Schematic), "the spoke's config has the schematic's id")
		stored := hub.MustKubectl(t, "-n", "kube-system", "get", "secret", "spoke", "-o", "jsonpath={.data.kubeconfig}")
		assert.True(t, stored == base64.StdEncoding.EncodeToString([]byte(outputs.SpokeKubeconfig)), "the hub holds the spoke's kubeconfig")
	})

	t.Run("secrets stay secret, and nothing changes", func(t *testing.T) {
		s.Preview(t, "--expect-no-changes")
		state, err := json.Marshal(s.Resources(t))
		require.NoError(t, err)
		assert.Contains(t, string(state), spokeAddress)
		assert.False(t, strings.Contains(string(state), hubAddress), "the secret address is readable in the state")
		// The plugin's binary has the text that starts a private key, as any PEM parser does.
		run(t, s.Dir, s.Env, "pulumi", "plugin", "rm", "resource", "hatalos", "--yes")
		s.RequireNoLeaks(t)
	})
}
