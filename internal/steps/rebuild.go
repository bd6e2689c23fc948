package steps

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// Rebuild comes before the machine of a resized node, and after that of the node before it. It takes the node out of the
// cluster, and then changes an output, for which the engine replaces the machine.
var Rebuild = plugin.Resource[RebuildInputs, RebuildOutputs]{
	Token: "hatalos:index:Rebuild",
	Outdated: func(change *rebuildChange, _ bool) bool {
		return change.Old.Resize != change.New.Resize || change.Old.Node.Skipped != change.New.Node.Skipped
	},
	Apply: applyRebuild,
}

type rebuildChange = plugin.Change[RebuildInputs, RebuildOutputs]

// RebuildInputs say what a node's machine is, and what it is to be.
type RebuildInputs struct {
	lifecycle.Vacancy
	// Resize is the number of this resize.
	Resize int `json:"resize"`
	// Finished is that of the last one that was finished.
	Finished int `json:"finished"`
	// Built is the machine's shape after that one. It is empty if the node was not in the cluster then.
	Built plan.Shape `json:"built,omitempty"`
	// Wanted is the program's shape.
	Wanted plan.Shape `json:"wanted"`
	// PreviousRebuilt is the output of that name of the node before it.
	PreviousRebuilt int `json:"previousRebuilt,omitempty"`
	// NamedByAddress says that a move to another zone renames the node.
	NamedByAddress bool `json:"namedByAddress,omitempty"`
	// Refusal, if any, says why the machine may not be rebuilt.
	Refusal string `json:"refusal,omitempty"`
	// Pool is the pool's property path.
	Pool string `json:"pool"`
}

// RebuildOutputs count in resizes, and are zero until there is one.
type RebuildOutputs struct {
	// Rebuilt is the last that made the machine anew.
	Rebuilt int `json:"rebuilt"`
	// Moved is the last that did so in another zone.
	Moved int `json:"moved"`
	// Shape is the machine's since then.
	Shape plan.Shape `json:"shape,omitempty" schema:"secret"`
}

func applyRebuild(ctx context.Context, change *rebuildChange) (RebuildOutputs, error) {
	in, state := change.New, change.State
	built := in.Built
	if state.Rebuilt > in.Finished {
		built = state.Shape
	}
	if in.PreviousRebuilt <= in.Finished {
		in.Previous = nil
	}
	lacks := built.Lacks(in.Wanted)
	if len(built) == 0 || len(lacks) == 0 || in.Node.Skipped {
		// The next node goes by this one alone.
		if change.Preview || in.Previous == nil {
			return state, nil
		}
		return state, lifecycle.AwaitPrevious(ctx, in.Vacancy, change.Reporter)
	}

	if in.NamedByAddress && state.Moved > in.Finished {
		in.Refusal = fmt.Sprintf("%s has moved in a deployment that did not finish; finish that one first, or add the node to the pool's retired", in.Node)
	}
	if in.Refusal != "" {
		return state, fmt.Errorf("%s.%s: %s", in.Pool, lacks[0], in.Refusal)
	}
	next := RebuildOutputs{Rebuilt: in.Resize, Moved: state.Moved, Shape: maps.Clone(built)}
	for _, property := range lacks {
		next.Shape[property] = in.Wanted[property]
	}
	if slices.Contains(lacks, plan.Zones) {
		next.Moved = in.Resize
	}
	if change.Preview {
		change.Info(fmt.Sprintf("%s: for its new %s, %s, and join again on a new machine with an empty disk, before the next node leaves",
			in.Node, strings.Join(lacks, " and "), desired.ShutDown.Describe(in.Node.Role)))
		return next, nil
	}
	_, err := finishStep(change.Reporter, in.Node.String()+" has left the cluster", lifecycle.Vacate(ctx, in.Vacancy, change.Reporter))
	return next, err
}

// RebuildArgs mirror [RebuildInputs].
type RebuildArgs struct {
	Access          AccessArgs       `json:"access"`
	Node            NodeArgs         `json:"node"`
	Previous        *NodeArgs        `json:"previous,omitempty"`
	TalosVersion    string           `json:"talosVersion"`
	BackupDirectory string           `json:"backupDirectory,omitempty"`
	Bucket          *BucketArgs      `json:"bucket,omitempty"`
	NodeTimeout     desired.Duration `json:"nodeTimeout"`
	DrainTimeout    desired.Duration `json:"drainTimeout"`
	Resize          int              `json:"resize"`
	Finished        int              `json:"finished"`
	Built           pulumi.Input     `json:"built,omitempty"`
	Wanted          pulumi.StringMap `json:"wanted"`
	PreviousRebuilt pulumi.IntInput  `json:"previousRebuilt,omitempty"`
	NamedByAddress  bool             `json:"namedByAddress,omitempty"`
	Refusal         string           `json:"refusal,omitempty"`
	Pool            string           `json:"pool"`
}

// RebuildState mirrors [RebuildOutputs].
type RebuildState struct {
	pulumi.CustomResourceState

	Rebuilt pulumi.IntOutput `pulumi:"rebuilt"`
	Moved   pulumi.IntOutput `pulumi:"moved"`
}

// NewRebuild registers the step.
func NewRebuild(ctx *pulumi.Context, name string, args RebuildArgs, opts ...pulumi.ResourceOption) (*RebuildState, error) {
	state := &RebuildState{}
	return state, register(ctx, Rebuild.Token, name, args, state, opts)
}
