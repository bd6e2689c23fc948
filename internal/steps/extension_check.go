package steps

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/imagefactory"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// ExtensionCheck asks the Image Factory for the names in a cluster's schematics, when they or the version change. The
// factory gives any schematic an id, and would fail only once a drained node pulls its installer.
var ExtensionCheck = plugin.Resource[ExtensionCheckInputs, NoOutputs]{
	Token: "hatalos:index:ExtensionCheck",
	Apply: func(ctx context.Context, change *plugin.Change[ExtensionCheckInputs, NoOutputs]) (NoOutputs, error) {
		var problems problem.List
		if err := imagefactory.Check(ctx, &problems, change.New.Request); err != nil {
			change.Warn("the names of the extensions were not checked: " + err.Error())
		}
		return NoOutputs{}, problems.Err()
	},
}

// ExtensionCheckInputs name what an Image Factory must have.
type ExtensionCheckInputs struct {
	imagefactory.Request
}

// NewExtensionCheck registers the step. None of its inputs comes from another resource.
func NewExtensionCheck(ctx *pulumi.Context, name string, request imagefactory.Request, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, ExtensionCheck.Token, name, request, opts)
}
