// Package diagnosis_test breaks each link of a cluster in turn, and reads what `pulumi up` says about it.
package diagnosis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func TestMain(m *testing.M) { lab.Main(m, stack.Tools()...) }

func TestDiagnosis(t *testing.T) {
	t.Run("behind a name", func(t *testing.T) {
		t.Parallel()
		behindAName(t)
	})
	t.Run("behind a VIP", func(t *testing.T) {
		t.Parallel()
		behindAVIP(t)
	})
}

const (
	impatient = "{bootstrap: 12s, node: 12s, endpointCheck: 2s}"
	patient   = "{bootstrap: 4m, node: 4m, endpointCheck: 2m}"
	// attempts is how many impatient runs may pass before one gets as far as the broken link.
	attempts = 8
)

// newStack returns a metal cluster with the given further inputs.
func newStack(t *testing.T, l *lab.Lab, inputs map[string]string) *stack.Stack {
	s := stack.FromYAML(t, l, `name: diagnosis
runtime: yaml
resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      clusterName: lab
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      metal: {}
outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
`)
	for path, value := range inputs {
		s.SetInput(t, path, "%s", value)
	}
	return s
}

func pool(name string, addresses ...string) string {
	return fmt.Sprintf("[{name: %s, machines: [{address: %s}]}]", name, strings.Join(addresses, "}, {address: "))
}

// step runs one part of a story, and ends the story if it fails.
func step(t *testing.T, name string, run func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, run) {
		t.FailNow()
	}
}

// timesOutWith runs `pulumi up` with short timeouts until the error's first finding has the summary.
// A busy machine may use up a timeout on a link that is merely slow, and the next run resumes there.
func timesOutWith(t *testing.T, s *stack.Stack, summary string, details ...string) {
	t.Helper()
	s.SetInput(t, "timeouts", impatient)
	var errors string
	for range attempts {
		errors = s.Fails(t, "up", "--skip-preview").Errors()
		t.Log(errors)
		if slices.ContainsFunc(strings.Split(errors, "\n"), func(line string) bool {
			return strings.Contains(line, summary) && !strings.Contains(line, "Also seen:")
		}) {
			assertSays(t, errors, details)
			return
		}
	}
	require.Failf(t, "wrong diagnosis", "want %q first in:\n%s", summary, errors)
}

// givesUpWith runs `pulumi up` with long timeouts, for a fault that must not use them up.
func givesUpWith(t *testing.T, s *stack.Stack, phrases ...string) stack.Result {
	t.Helper()
	s.SetInput(t, "timeouts", patient)
	result := s.Fails(t, "up", "--skip-preview")
	t.Logf("after %s: %s", result.Took.Round(time.Second), result.Errors())
	assert.NotContains(t, result.Errors(), "timed out after")
	assertSays(t, result.Errors(), phrases)
	return result
}

func assertSays(t *testing.T, errors string, phrases []string) {
	t.Helper()
	for _, phrase := range phrases {
		assert.Contains(t, errors, phrase)
	}
}

// recovers requires that the next `pulumi up` gives a cluster of so many nodes.
func recovers(t *testing.T, s *stack.Stack, nodes int) {
	t.Helper()
	s.SetInput(t, "timeouts", patient)
	s.Up(t, "--skip-preview")
	require.Len(t, s.Cluster(t).NodeNames(t), nodes)
}
