// Package machines deploys onto metal as a data centre has it, and onto a Talos that is newer than the package.
package machines

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func TestMain(m *testing.M) { lab.Main(m, stack.Tools()...) }

func TestMachines(t *testing.T) {
	t.Run("a data centre", dataCentre)
	t.Run("a newer Talos", newerTalos)
}

// details returns those of a machine's events of some kinds, oldest first.
func details(t *testing.T, m *lab.MetalMachine, kinds ...machine.EventKind) (all []string) {
	t.Helper()
	events, err := m.Journal()
	require.NoError(t, err)
	for _, event := range events {
		if slices.Contains(kinds, event.Kind) {
			all = append(all, event.Detail)
		}
	}
	return all
}
