package node_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const patience = 3 * time.Minute

func TestMain(m *testing.M) { lab.Main(m, tools.Machines()...) }

// secrets are made once, because their RSA key is slow.
var secrets = sync.OnceValues(func() (string, error) {
	path := filepath.Join(os.TempDir(), "secrets.yaml")
	return path, exec.Command("talosctl", "gen", "secrets", "--output-file", path).Run()
})

// rack is a subnet of machines, with the configs that `talosctl gen config` made for them.
type rack struct {
	*lab.Metal
	lab.Cluster

	dir string
}

// newRack uses the /24 that holds the cluster endpoint's address. The arguments go to `talosctl gen config`.
func newRack(t *testing.T, endpoint string, args ...string) *rack {
	t.Helper()
	l := lab.New(t)
	r := &rack{
		Metal:   l.Metal(endpoint[:strings.LastIndex(endpoint, ".")] + ".0/24"),
		Cluster: lab.Cluster{Talosconfig: filepath.Join(l.Dir, "talosconfig"), Kubeconfig: filepath.Join(l.Dir, "kubeconfig")},
		dir:     l.Dir,
	}
	bundle, err := secrets()
	require.NoError(t, err)
	offline(t, slices.Concat([]string{
		"gen", "config", "lab", "https://" + endpoint + ":6443", "--output", r.dir, "--with-secrets", bundle,
		"--kubernetes-version", tools.KubernetesVersion, "--with-docs=false", "--with-examples=false",
	}, args)...)
	return r
}

// offline runs one of talosctl's commands that take no talosconfig.
func offline(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "talosctl", args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return out
}

// config returns the generated controlplane or worker config, patched.
func (r *rack) config(t *testing.T, role string, patches ...string) []byte {
	t.Helper()
	args := []string{"machineconfig", "patch", filepath.Join(r.dir, role+".yaml")}
	for _, patch := range patches {
		args = append(args, "--patch", patch)
	}
	return offline(t, args...)
}

func (r *rack) file(t *testing.T, data []byte) string {
	t.Helper()
	file, err := os.CreateTemp(r.dir, "file")
	require.NoError(t, err)
	_, err = file.Write(data)
	require.NoError(t, errors.Join(err, file.Close()))
	return file.Name()
}

// launch starts a cloud machine, which needs no installation.
func (r *rack) launch(t *testing.T, address, hostname string, userData []byte, changes ...func(*machine.Spec)) *lab.MetalMachine {
	t.Helper()
	m := r.Add(address, func(hardware *lab.Hardware) {
		hardware.Spec.Platform, hardware.Spec.Hostname, hardware.Spec.UserData = machine.OpenStack, hostname, userData
		for _, change := range changes {
			change(&hardware.Spec)
		}
	})
	require.NoError(t, m.Start())
	return m
}

// on runs talosctl with one machine as both endpoint and node.
func (r *rack) on(m *lab.MetalMachine, args ...string) (string, error) {
	return r.TalosctlWithin(patience, append([]string{"-e", m.Address.String(), "-n", m.Address.String()}, args...)...)
}

func (r *rack) mustOn(t *testing.T, m *lab.MetalMachine, args ...string) string {
	t.Helper()
	out, err := r.on(m, args...)
	require.NoError(t, err)
	return out
}

// awaitOutput repeats a command until it succeeds and prints something.
func awaitOutput(t *testing.T, want string, run func() (string, error)) {
	t.Helper()
	lab.Eventually(t, patience, fmt.Sprintf("%q", want), func() error {
		out, err := run()
		if err == nil && !strings.Contains(out, want) {
			return fmt.Errorf("got %q", out)
		}
		return err
	})
}

// events returns the details of one kind of event in a machine's journal.
func events(t *testing.T, m *lab.MetalMachine, kind machine.EventKind) (details []string) {
	t.Helper()
	journal, err := m.Journal()
	require.NoError(t, err)
	for _, event := range journal {
		if event.Kind == kind {
			details = append(details, strings.TrimSpace(event.Component+" "+event.Detail))
		}
	}
	return details
}

// awaitEvents waits until a kind of event has happened a number of times.
func awaitEvents(t *testing.T, m *lab.MetalMachine, kind machine.EventKind, count int) {
	t.Helper()
	lab.Eventually(t, patience, fmt.Sprintf("%s on %s", kind, m.Name()), func() error {
		if got := len(events(t, m, kind)); got < count {
			return fmt.Errorf("it happened %d times of %d", got, count)
		}
		return nil
	})
}

// awaitServing waits until a machine's kube-apiserver has answered.
func awaitServing(t *testing.T, m *lab.MetalMachine) {
	t.Helper()
	awaitOutput(t, "kube-apiserver", func() (string, error) { return strings.Join(events(t, m, machine.ComponentReady), "\n"), nil })
}

func hostnamePatch(name string) string {
	return fmt.Sprintf(`{apiVersion: v1alpha1, kind: HostnameConfig, hostname: %s, auto: "off"}`, name)
}
