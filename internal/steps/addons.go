package steps

import (
	"context"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/leftovers"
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

// LeftoverCheck does nothing until it is deleted.
var LeftoverCheck = plugin.Resource[LeftoverCheckInputs, NoOutputs]{
	Token: "hatalos:index:LeftoverCheck",
	Apply: doNothing[LeftoverCheckInputs],
	Delete: func(ctx context.Context, old LeftoverCheckInputs, reporter plugin.Reporter) error {
		return leftovers.Check(ctx, old.Request, reporter.Warn)
	},
}

// LeftoverCheckInputs stop a destroy that the load balancers of Services would block halfway.
type LeftoverCheckInputs struct {
	leftovers.Request
}
