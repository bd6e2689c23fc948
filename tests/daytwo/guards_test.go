package daytwo

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *cluster) otherSecrets(t *testing.T) string {
	t.Helper()
	return c.clients.MustTalosctl(t, "gen", "secrets", "--output-file", "-")
}

func refusals(t *testing.T, c *cluster) {
	undo := c.stack.Undoable(t)
	c.stack.SetSecret(t, "otherSecrets", c.otherSecrets(t))

	// Refusals come all at once, so one preview shows several.
	for _, edits := range [][]struct{ path, value, refusal string }{
		{
			{"talosVersion", "v1.13.2", "talosVersion: Talos 1.11.6 to 1.13.2 skips a minor version"},
			{"kubernetesVersion", "1.35.0", "kubernetesVersion: Kubernetes 1.33.4 to 1.35.0 skips a minor version"},
			{"network.podCidrs", "[10.200.0.0/16]", "network.podCidrs: it cannot change"},
			{"network.serviceCidrs", "[10.201.0.0/16]", "network.serviceCidrs: it cannot change"},
			{"endpoint.vip", c.subnet + ".9", "endpoint.vip: it cannot change"},
		},
		{
			{"kubernetesVersion", "1.32.9", "kubernetesVersion: Kubernetes 1.33.4 to 1.32.9 is a downgrade"},
			{"secrets", "${otherSecrets}", "secrets: these are not the secrets"},
			{"endpoint", "{kind: dns, dnsName: api.example.org}", "endpoint.kind: it cannot change"},
		},
	} {
		c.stack.Set(t, "config", "{otherSecrets: {type: string, secret: true}}")
		for _, edit := range edits {
			c.stack.SetInput(t, edit.path, "%s", edit.value)
		}
		failure := c.stack.Fails(t, "preview").Errors()
		for _, edit := range edits {
			assert.Contains(t, failure, edit.refusal)
		}
		undo()
	}
	c.stack.Pulumi(t, "config", "rm", "otherSecrets")
	assert.Empty(t, c.events(t, kind(machine.ConfigApplied, machine.Upgrade)))
}

func deletionProtection(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	c.stack.SetInput(t, "deletionProtection", "true")
	c.up(t)
	resources := len(c.stack.Resources(t))

	assert.Contains(t, c.stack.Fails(t, "destroy").Output, "protect")
	assert.Len(t, c.stack.Resources(t), resources)

	undo := c.stack.Undoable(t)
	c.setControlPlanes(t, members[0])
	assert.Contains(t, c.upFails(t), "deletionProtection: it guards the control plane")
	undo()
	c.requireMembers(t, members, "w1")

	c.stack.SetInput(t, "deletionProtection", "null")
	c.up(t)
}

// renewal lets the credentials run out, as they do in a stack that nobody has touched for a year.
func renewal(t *testing.T, c *cluster) {
	c.stack.SetInput(t, "credentialsValidity", "30s")
	c.up(t)
	expiring := c.stack.Cluster(t)
	lab.Eventually(t, patience, "the credentials to expire", func() error {
		if _, err := expiring.Kubectl("get", "--raw=/readyz"); err == nil {
			return errors.New("kubectl still works")
		}
		return nil
	})
	_, err := expiring.Talosctl("version")
	require.Error(t, err)

	c.up(t)
	renewed := c.stack.Cluster(t)
	renewed.MustKubectl(t, "get", "--raw=/readyz")
	renewed.MustTalosctl(t, "version")
	c.stack.SetInput(t, "credentialsValidity", "null")
}
