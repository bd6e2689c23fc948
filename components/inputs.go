package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// begin registers a component, and starts to gather the problems of its inputs.
func begin(ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, opts []pulumi.ResourceOption) (*providers.Inputs, error) {
	if err := ctx.RegisterComponentResource(token, name, component, opts...); err != nil {
		return nil, err
	}
	received := plugin.ReceivedBy(ctx, token)
	return &providers.Inputs{Ctx: ctx, Parent: component, Sources: received.Sources, Undecoded: received.Problems}, nil
}

// conclude shows the warnings, and returns every problem as one error.
func conclude(in *providers.Inputs) error {
	for _, warning := range in.Warnings {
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

// finish records a component's outputs, which are its fields with a pulumi tag.
func finish(ctx *pulumi.Context, component pulumi.ComponentResource) error {
	return ctx.RegisterResourceOutputs(component, plugin.Outputs(component))
}

// orZero makes a block that was left out read like an empty one.
func orZero[T any](block *T) T {
	if block == nil {
		return *new(T)
	}
	return *block
}

// orEmpty makes an input that does not apply read like an empty string.
func orEmpty(input pulumi.StringInput) pulumi.StringOutput {
	if input == nil {
		input = pulumi.String("")
	}
	return input.ToStringOutput()
}
