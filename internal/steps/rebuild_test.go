package steps

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

func TestGuardCountsResizes(t *testing.T) {
	sizes := func(pairs ...string) GuardInputs {
		return program(func(in *GuardInputs) {
			in.Shapes = map[string]plan.Shape{}
			for pair := range slices.Chunk(pairs, 2) {
				in.Shapes[pair[0]] = plan.Shape{plan.Size: pair[1]}
			}
		})
	}
	first, resized := sizes("cp-1", "s", "w-1", "s"), sizes("cp-1", "s", "w-1", "m", "w-2", "m")
	for name, test := range map[string]struct {
		programs []GuardInputs
		want     Resizes
	}{
		"a stack that knew no shapes has none": {[]GuardInputs{program(), first}, Resizes{}},
		"a rerun is the same resize":           {[]GuardInputs{first, resized, resized}, Resizes{1, []string{"w-1"}}},
		"setting it back is another":           {[]GuardInputs{first, resized, first}, Resizes{2, []string{"w-1"}}},
		"a node that comes back is new":        {[]GuardInputs{first, resized, sizes("cp-1", "s"), resized}, Resizes{Count: 1}},
	} {
		outputs, err := deploy(t, test.programs...)
		require.NoError(t, err)
		assert.Equal(t, test.want, outputs.Resizes, name)
		assert.Equal(t, 1+test.want.Count, outputs.Revision, "a rollout tidies up after each")
	}
}

type quiet struct{ plugin.Reporter }

func (quiet) Info(string) {}

func TestWhatARebuildReplaces(t *testing.T) {
	small, large := plan.Shape{plan.Size: "small", plan.Zones: "a"}, plan.Shape{plan.Size: "large", plan.Zones: "a"}
	preview := func(state RebuildOutputs, in RebuildInputs) (RebuildOutputs, error) {
		in.Resize, in.Finished, in.Pool = 3, 1, "workers[0]"
		return applyRebuild(t.Context(), &rebuildChange{New: in, State: state, Preview: true, Reporter: quiet{}})
	}
	for name, test := range map[string]struct {
		state         RebuildOutputs
		built, wanted plan.Shape
		want          RebuildOutputs
	}{
		"a machine of another size":         {RebuildOutputs{}, small, plan.Shape{plan.Size: "large"}, RebuildOutputs{3, 0, large}},
		"also what is tied to its zone":     {RebuildOutputs{}, plan.Shape{plan.Size: "small", plan.Zones: "b"}, small, RebuildOutputs{3, 3, small}},
		"none that is as wanted":            {RebuildOutputs{}, small, plan.Shape{plan.Size: "small"}, RebuildOutputs{}},
		"none that was never recorded":      {RebuildOutputs{}, nil, large, RebuildOutputs{}},
		"one that an unfinished run took":   {RebuildOutputs{2, 0, large}, small, small, RebuildOutputs{3, 0, small}},
		"but not again for the same reason": {RebuildOutputs{2, 0, large}, small, large, RebuildOutputs{2, 0, large}},
	} {
		got, err := preview(test.state, RebuildInputs{Built: test.built, Wanted: test.wanted})
		require.NoError(t, err)
		assert.Equal(t, test.want, got, name)
	}

	_, err := preview(RebuildOutputs{}, RebuildInputs{Built: small, Wanted: large, Refusal: "it is the only one"})
	require.EqualError(t, err, "workers[0].size: it is the only one")
	_, err = preview(RebuildOutputs{2, 2, large}, RebuildInputs{Built: small, Wanted: small, NamedByAddress: true})
	assert.ErrorContains(t, err, "has moved in a deployment that did not finish")
}
