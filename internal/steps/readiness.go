package steps

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/readiness"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// Readiness waits when it is created, and whenever one of its inputs changes.
var Readiness = plugin.Resource[ReadinessInputs, NoOutputs]{
	Token: "hatalos:index:Readiness",
	Apply: func(ctx context.Context, change *plugin.Change[ReadinessInputs, NoOutputs]) (NoOutputs, error) {
		if change.Preview {
			return NoOutputs{}, nil
		}
		return finishStep(change.Reporter, "ready", readiness.Wait(ctx, change.New.Request, change.Reporter))
	},
}

// ReadinessInputs prove that some add-ons run, and that nodes take pods.
type ReadinessInputs struct {
	readiness.Request
	// Revisions are Guard's, and those of the releases and workloads.
	Revisions []int `json:"revisions,omitempty"`
}

// ReadinessArgs mirror [ReadinessInputs].
type ReadinessArgs struct {
	Access    AccessArgs           `json:"access"`
	Nodes     []NodeArgs           `json:"nodes"`
	Workloads []readiness.Workload `json:"workloads"`
	Timeout   desired.Duration     `json:"timeout"`
	Revisions pulumi.Array         `json:"revisions,omitempty"`
}

// NewReadiness registers the step.
func NewReadiness(ctx *pulumi.Context, name string, args ReadinessArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, Readiness.Token, name, args, opts)
}
