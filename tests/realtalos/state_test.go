package realtalos

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// firstDeployment fails before any machine answers, with settings that a live cluster could not change.
func firstDeployment(t *testing.T) {
	l := lab.New(t)
	l.Kind = machine.Real
	s := stack.FromExample(t, l, "l2-vip")
	s.SetInput(t, "controlPlanes.0.machines", "[{address: 192.168.10.11}]")
	s.SetInput(t, "workers", "null")
	correct := s.Undoable(t)
	s.SetInput(t, "kubernetesVersion", "1.34.30")
	s.SetInput(t, "endpoint.vip", "192.168.10.99")
	s.SetInput(t, "network.podCidrs", "[10.200.0.0/16]")
	s.SetInput(t, "timeouts.bootstrap", "1s")
	assert.Contains(t, s.Fails(t, "up", "--skip-preview").Errors(), "192.168.10.11")

	correct()
	l.Metal("192.168.10.0/24").Boot(t, "192.168.10.11")
	s.Up(t)
	clients := s.Cluster(t)
	assert.Contains(t, clients.MustKubectl(t, "config", "view"), vip.String()+":6443")
	assert.Equal(t, "10.244.0.0/24", clients.MustKubectl(t, "get", "nodes", "-o", "jsonpath={.items[0].spec.podCIDR}"))
}

func olderProgram(t *testing.T, c *cluster) {
	before := c.configVersions(t)
	c.LoseState(t)
	undo := c.Undoable(t)
	c.setPool(t, "workers", []string{"w1"})
	c.SetInput(t, "workers.0.configPatches", `["machine: {env: {OLDER: copy}}"]`)
	failure := c.Fails(t, "up", "--skip-preview").Errors()
	assert.Contains(t, failure, "w1: differs in machine.env; set that as the program has it (drain and reboot)")
	assert.Contains(t, failure, "w2: is not in the program; leave")

	undo()
	c.Up(t, "--skip-preview")
	assert.Equal(t, before, c.configVersions(t))
	c.requireWhole(t)
}

func keptSecrets(t *testing.T, c *cluster) {
	before := c.Resources(t)
	i := slices.IndexFunc(before, func(r apitype.ResourceV3) bool { return r.Type == "talos:machine/secrets:Secrets" })
	assert.Contains(t, c.Fails(t, "up", "--skip-preview", "--replace", string(before[i].URN)).Errors(), "this would replace the cluster's secrets")
	assert.Contains(t, c.Fails(t, "destroy", "--skip-preview").Errors(), "this stack has the only keys to cp1, w1, w2")
	assert.Len(t, c.Resources(t), len(before))
}

func lostState(t *testing.T, c *cluster) {
	before := c.configVersions(t)
	c.LoseState(t)
	c.Up(t)
	assert.Equal(t, before, c.configVersions(t))
	c.requireWhole(t)
}

func rotation(t *testing.T, c *cluster) {
	dir, revoked := t.TempDir(), *c.clients
	nodes := []string{
		"rotate-ca", "--dry-run=false", "--control-plane-nodes", c.machines["cp1"].Address.String(),
		"--worker-nodes", c.machines["w1"].Address.String(), "--output", filepath.Join(dir, "talosconfig"),
	}
	c.ledger.Stop()
	c.talosctl(t, "cp1", append(nodes, "--talos=false")...)
	before := c.configVersions(t)
	c.SetInput(t, "workers.0.labels", "{team: apps}")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "runs with another cluster.ca.crt")
	assert.Equal(t, before, c.configVersions(t))

	c.talosctl(t, "cp1", append(nodes, "--kubernetes=false")...)
	c.clients.Talosconfig = filepath.Join(dir, "talosconfig")
	config, bundle := filepath.Join(dir, "controlplane.yaml"), filepath.Join(dir, "secrets.yaml")
	require.NoError(t, os.WriteFile(config, []byte(c.talosctl(t, "cp1", "get", "machineconfig", "v1alpha1", "-o", "jsonpath={.spec}")), 0o600))
	c.clients.MustTalosctl(t, "gen", "secrets", "--from-controlplane-config", config, "--output-file", bundle)
	rotated, err := os.ReadFile(bundle)
	require.NoError(t, err)
	c.SupplySecrets(t, string(rotated))
	c.Up(t)

	c.requireWhole(t)
	assert.Equal(t, c.workers, c.field(t, "nodes -l team=apps", ".metadata.name"))
	_, err = revoked.Kubectl("--insecure-skip-tls-verify", "get", "nodes")
	require.ErrorContains(t, err, "logged in")
	c.RequireNoLeaks(t)
}
