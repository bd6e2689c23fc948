package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func TestAnAPIServerLeavesThePoolBeforeItRestarts(t *testing.T) {
	const flag = "extraArgs: {v: '2'}, "
	for name, test := range map[string]struct {
		kind    plan.Kind
		setting string
		// starting is the number of a control plane whose API server is not ready, or zero.
		starting int
		want     bool
	}{
		"a new flag":                 {kind: plan.Octavia, setting: flag, want: true},
		"a new SAN needs no restart": {kind: plan.NLB, setting: "certSANs: [a.example], "},
		"a VIP has no pool":          {kind: plan.VIP, setting: flag},
		"a repair does not wait":     {kind: plan.Octavia, setting: flag, starting: 1},
		"too few others serve":       {kind: plan.Octavia, setting: flag, starting: 2},
	} {
		s := newScene(t)
		s.access.Kind = test.kind
		if test.starting > 0 {
			s.view.mirrors[test.starting-1].Metadata.Annotations["version"] = "1"
		}
		found := newSurvey()
		require.NoError(t, found.findVoter(s.records))
		found.view = s.view
		require.NoError(t, s.conclude(found))

		first := found.nodes[s.records[0].Address]
		next := s.parse(strings.Replace(first.Config, "apiServer: {", "apiServer: {"+test.setting, 1))
		assert.Equal(t, test.want, s.withdrawsFor(found, first, next), name)
	}
}
