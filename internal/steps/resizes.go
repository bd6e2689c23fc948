package steps

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Resizes are the edits that have changed the shape of a machine. Guard cannot know whether one was finished, so it forgets
// a node only when that leaves the program.
type Resizes struct {
	// Count is also the number of the last.
	Count int `json:"count"`
	// Nodes are the keys of those that have a [Rebuild].
	Nodes []string `json:"nodes,omitempty"`
}

// after returns the resizes after a step from some shapes to others, by the nodes' keys.
func (r Resizes) after(old, next map[string]plan.Shape) Resizes {
	now := Resizes{Count: r.Count}
	for _, key := range slices.Sorted(maps.Keys(next)) {
		was, existed := old[key]
		// A setting that is taken back may have been built already.
		changed := existed && !maps.Equal(was, next[key])
		if changed {
			now.Count = r.Count + 1
		}
		if changed || slices.Contains(r.Nodes, key) {
			now.Nodes = append(now.Nodes, key)
		}
	}
	return now
}

// AwaitResizes waits for Guard. If that fails, so does all that follows it, and there is nothing to add to its error.
func (g *GuardState) AwaitResizes(ctx *pulumi.Context) Resizes {
	resizes, _ := awaitPlain[Resizes](ctx, g.Resizes)
	return resizes
}
