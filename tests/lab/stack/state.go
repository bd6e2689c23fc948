package stack

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// private runs a command whose input or output must stay out of the log.
func (s *Stack) private(t lab.T, input io.Reader, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stderr = input, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "pulumi %s\n%s", strings.Join(args, " "), &stderr)
	return out
}

// SetSecret stores a secret in the stack's configuration.
func (s *Stack) SetSecret(t lab.T, key, value string) {
	t.Helper()
	s.private(t, strings.NewReader(value), "config", "set", "--secret", key)
}

// Outputs decodes the stack's outputs, secret ones too, as JSON.
func (s *Stack) Outputs(t lab.T, into any) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Asking costs a second of processor time, so an answer serves until the state changes.
	if state := s.storedState(t); !bytes.Equal(state, s.outputs.state) {
		s.outputs.json, s.outputs.state = s.private(t, nil, "stack", "output", "--json", "--show-secrets"), state
	}
	require.NoError(t, json.Unmarshal(s.outputs.json, into))
}

func (s *Stack) storedState(t lab.T) []byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.root, "state", ".pulumi", "stacks", "*", Name+".json"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	data, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	return data
}

// Resources returns the state as it is stored, with its secrets encrypted. It starts no process.
func (s *Stack) Resources(t lab.T) []apitype.ResourceV3 {
	t.Helper()
	var stored struct {
		Checkpoint struct {
			Latest apitype.DeploymentV3 `json:"latest"`
		} `json:"checkpoint"`
	}
	require.NoError(t, json.Unmarshal(s.storedState(t), &stored))
	return stored.Checkpoint.Latest.Resources
}

// Export returns the state with its secrets in the clear, as `pulumi stack import` reads it.
func (s *Stack) Export(t lab.T) []byte {
	t.Helper()
	return s.private(t, nil, "stack", "export", "--show-secrets")
}

// Import replaces the state.
func (s *Stack) Import(t lab.T, exported []byte) {
	t.Helper()
	s.private(t, bytes.NewReader(exported), "stack", "import")
}

// Cluster returns clients for the stack's outputs named kubeconfig and talosconfig, as they are now.
func (s *Stack) Cluster(t lab.T) *lab.Cluster {
	t.Helper()
	var outputs struct {
		Kubeconfig  string `json:"kubeconfig"`
		Talosconfig string `json:"talosconfig"`
	}
	s.Outputs(t, &outputs)
	require.NotEmpty(t, outputs.Kubeconfig, "the output kubeconfig")
	require.NotEmpty(t, outputs.Talosconfig, "the output talosconfig")
	return s.Clients(t, outputs.Kubeconfig, outputs.Talosconfig)
}

// Clients returns clients for the texts of a kubeconfig and a talosconfig.
func (s *Stack) Clients(t lab.T, kubeconfig, talosconfig string) *lab.Cluster {
	t.Helper()
	dir, err := os.MkdirTemp(filepath.Dir(s.root), "clients-")
	require.NoError(t, err)
	cluster := &lab.Cluster{Kubeconfig: filepath.Join(dir, "kubeconfig"), Talosconfig: filepath.Join(dir, "talosconfig")}
	require.NoError(t, os.WriteFile(cluster.Kubeconfig, []byte(kubeconfig), 0o600))
	require.NoError(t, os.WriteFile(cluster.Talosconfig, []byte(talosconfig), 0o600))
	return cluster
}

// LoseState starts the stack anew, as after the loss of its backend, and gives its cluster the secrets that it had.
func (s *Stack) LoseState(t lab.T) {
	t.Helper()
	var outputs struct{ Secrets string }
	s.Outputs(t, &outputs)
	s.Pulumi(t, "stack", "rm", "--force", "--yes", "--preserve-config", Name)
	s.Pulumi(t, "stack", "init", Name)
	s.SupplySecrets(t, outputs.Secrets)
}

// SupplySecrets passes a secrets.yaml to the resource named cluster, from secret config.
func (s *Stack) SupplySecrets(t lab.T, bundle string) {
	t.Helper()
	s.Set(t, "config.bundle", "{type: string, secret: true}")
	s.SetSecret(t, "bundle", bundle)
	s.SetInput(t, "secrets", "${bundle}")
}
