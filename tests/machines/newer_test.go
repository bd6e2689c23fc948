package machines

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func newerTalos(t *testing.T) {
	t.Parallel()
	const known, misspelt = "apiVersion: v1alpha1\nkind: EtcFileConfig\nname: a.conf\n", "apiVersion: v1alpha1\nkind: EtcFile\n"
	l := lab.New(t)
	m := l.Metal("192.168.10.0/24").Add("192.168.10.11", func(h *lab.Hardware) { h.Spec.Image.Version = "v1.14.0" })
	require.NoError(t, m.Start())
	m.WaitForTalosAPI(t)
	s := stack.FromExample(t, l, "l2-vip")
	s.SetInput(t, "talosVersion", "v1.14.0")
	s.SetInput(t, "controlPlanes.0.machines", "[{address: %s}]", m.Address)
	s.SetInput(t, "workers", "null")

	s.SetInput(t, "configPatches", "[%q]", misspelt)
	assert.Contains(t, s.Fails(t, "up", "--skip-preview").Errors(), "rejected its config")
	assert.Empty(t, details(t, m, machine.ConfigApplied))

	s.SetInput(t, "configPatches", "[%q]", known)
	assert.Equal(t, 1, strings.Count(s.Up(t, "--skip-preview").Warnings(), "each node judges it in a dry run"))
	assert.NotContains(t, s.Refresh(t, "--expect-no-changes").Warnings(), "is not healthy")

	s.SetInput(t, "configPatches", "null")
	applied := len(details(t, m, machine.ConfigApplied))
	assert.Contains(t, s.Up(t).Output, "change EtcFileConfig[a.conf] (live)")
	assert.Len(t, details(t, m, machine.ConfigApplied), applied+1, "the node held the document until now")
}
