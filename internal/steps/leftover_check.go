package steps

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/leftovers"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

const leftoverCheckToken = "hatalos:index:LeftoverCheck"

// leftoverCheck does nothing until it is deleted.
func leftoverCheck(askCloud leftovers.Finder) plugin.Resource[LeftoverCheckInputs, NoOutputs] {
	return plugin.Resource[LeftoverCheckInputs, NoOutputs]{
		Token: leftoverCheckToken,
		Apply: doNothing[LeftoverCheckInputs],
		Delete: func(ctx context.Context, old LeftoverCheckInputs, reporter plugin.Reporter) error {
			return leftovers.Check(ctx, old.Request, askCloud, reporter.Warn)
		},
	}
}

// LeftoverCheckInputs stop a destroy that the load balancers of Services would block halfway.
type LeftoverCheckInputs struct {
	leftovers.Request
}

// LeftoverCheckArgs mirror [LeftoverCheckInputs].
type LeftoverCheckArgs struct {
	Access      AccessArgs   `json:"access"`
	OwnsNetwork bool         `json:"ownsNetwork"`
	CloudQuery  pulumi.Input `json:"octavia,omitempty"`
}

// NewLeftoverCheck registers the step.
func NewLeftoverCheck(ctx *pulumi.Context, name string, args LeftoverCheckArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, leftoverCheckToken, name, args, opts)
}
