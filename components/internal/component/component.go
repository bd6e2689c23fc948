// Package component holds what every constructor does before and after it builds.
package component

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Register registers a component, and returns the reader of its inputs. It refuses args that are past a limit.
func Register[A any](
	ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, args *A, opts []pulumi.ResourceOption,
) (*providers.Inputs, error) {
	if err := ctx.RegisterComponentResource(token, name, component, opts...); err != nil {
		return nil, err
	}
	received := plugin.ReceivedBy(ctx, token)
	in := &providers.Inputs{Ctx: ctx, Parent: component, Sources: received.Sources, Undecoded: received.Problems}

	sized := &providers.Inputs{Ctx: ctx, Parent: component, Undecoded: received.Problems}
	if checkSize(sized, "", reflect.ValueOf(args)); sized.Err() != nil {
		return nil, Refusal(sized)
	}
	return in, nil
}

// Refusal shows the warnings, and returns every problem as one error, or nil.
func Refusal(in *providers.Inputs) error {
	warnings := slices.Clone(in.Warnings)
	for _, obstacle := range in.Obstacles {
		if in.Err() != nil && len(obstacle.Nodes) > 0 { // Guard will not get to name it.
			warnings = append(warnings, obstacle.Problem)
		}
	}
	for _, warning := range warnings {
		if err := in.Ctx.Log.Warn(warning.String(), &pulumi.LogArgs{Resource: in.Parent}); err != nil {
			return err
		}
	}
	all := problem.List{Problems: slices.Clone(in.Undecoded)}
	for _, p := range in.Problems {
		// An input that could not be decoded also looks missing.
		if !slices.ContainsFunc(in.Undecoded, func(cause problem.Problem) bool { return problem.Within(p.Path, cause.Path) }) {
			all.Problems = append(all.Problems, p)
		}
	}
	return all.Err()
}

// RegisterOutputs records a component's outputs, which are its fields with a pulumi tag.
func RegisterOutputs(ctx *pulumi.Context, component pulumi.ComponentResource) error {
	return ctx.RegisterResourceOutputs(component, plugin.Outputs(component))
}

// Scope returns the scope of a component's children. The label is for the names that a cloud shows.
func Scope(in *providers.Inputs, name, label string) providers.Scope {
	return providers.Scope{Ctx: in.Ctx, Parent: in.Parent, Name: name, Label: label, Tags: in.Tags, After: in.Sources}
}
