package realtalos

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// TestMachines sends with talosctl what preview refuses, to show that Talos takes each patch and that it does harm.
func TestMachines(t *testing.T) {
	create(t).tell(t, []chapter{
		{"restated settings and a repeated exemption work", restated},
		{"a worker that taints itself gets no further label", ownTaint},
		{"a firewall shuts the Talos API", ownFirewall},
		{"a misplaced file stops the boot", ownFile},
	})
}

func restated(t *testing.T, c *cluster) {
	c.SetInput(t, "configPatches", `["machine: {kubelet: {nodeIP: {validSubnets: [192.168.10.0/24]}}, sysctls: {absent: {$patch: delete}}}"]`)
	c.SetInput(t, "controlPlanes.0.configPatches",
		`["cluster: {apiServer: {admissionControl: [{name: PodSecurity, configuration: {exemptions: {namespaces: [kube-system, default]}}}]}}"]`)
	c.SetInput(t, "workers.0.machines.0.configPatches", `["machine: {nodeLabels: {own: patch}}"]`)
	c.Up(t, "--skip-preview")
	c.requireWhole(t)
	assert.Equal(t, []string{"w1"}, c.field(t, "nodes -l own=patch", ".metadata.name"))
}

// refusedAndSent returns what undoes the patch on w1.
func (c *cluster) refusedAndSent(t *testing.T, patch, refusal string, flags ...string) (undo func()) {
	t.Helper()
	defer c.Undoable(t)()
	c.SetInput(t, "workers.0.configPatches", "[%q]", patch)
	assert.Contains(t, c.Fails(t, "preview").Errors(), refusal)

	before := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(before, []byte(c.talosctl(t, "w1", "get", "machineconfig", "v1alpha1", "-o", "jsonpath={.spec}")), 0o600))
	c.talosctl(t, "w1", append([]string{"patch", "machineconfig", "--patch", patch}, flags...)...)
	return func() { c.talosctl(t, "w1", "apply-config", "--file", before) }
}

// awaitAnswer asks w1 until its answer, or the error, has some text.
func (c *cluster) awaitAnswer(t *testing.T, text string, args ...string) {
	t.Helper()
	lab.Eventually(t, 2*time.Minute, "w1 to say "+text, func() error {
		answer, err := c.clients.TalosctlWithin(5*time.Second, append([]string{"--nodes", c.machines["w1"].Address.String()}, args...)...)
		if !strings.Contains(answer, text) {
			return errors.Join(err, errors.New("it has not"))
		}
		return nil
	})
}

func ownTaint(t *testing.T, c *cluster) {
	defer c.refusedAndSent(t, "machine: {nodeTaints: {dedicated: 'db:NoSchedule'}}", "put it in the pool's taints")()
	c.awaitAnswer(t, "is not allowed to modify taints", "logs", "controller-runtime")
	c.talosctl(t, "w1", "patch", "machineconfig", "--patch", "machine: {nodeLabels: {harmless: label}}")
	_, err := c.clients.Kubectl("wait", "--timeout=8s", "--for=jsonpath={.metadata.labels.harmless}=label", "node/w1")
	assert.ErrorContains(t, err, "timed out")
	assert.Empty(t, c.field(t, "nodes -l hatalos.io/pool=worker", ".spec.taints"))
}

func ownFirewall(t *testing.T, c *cluster) {
	c.refusedAndSent(t, "{apiVersion: v1alpha1, kind: NetworkDefaultActionConfig, ingress: block}", "shut tcp port 50000", "--mode=try", "--timeout=20s")
	lab.Eventually(t, 15*time.Second, "the Talos API to be shut", func() error {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(c.machines["w1"].Address.String(), "50000"), 2*time.Second)
		if err != nil {
			return nil
		}
		return errors.Join(errors.New("it is open"), conn.Close())
	})
	c.machines["w1"].WaitForTalosAPI(t)
}

func ownFile(t *testing.T, c *cluster) {
	c.refusedAndSent(t, "machine: {files: [{path: /etc/agent.conf, op: create, permissions: 0o644, content: x}]}", "creates a file outside /var")
	lab.Eventually(t, 2*time.Minute, "the boot to fail", func() error {
		console, err := os.ReadFile(c.lab.LogPath(c.machines["w1"].Name()))
		if !strings.Contains(string(console), "create operation not allowed outside of /var") {
			return errors.Join(err, errors.New("the console does not say so"))
		}
		return nil
	})
}
