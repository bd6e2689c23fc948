package plugin

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// Unknown returns a string that a preview does not know.
func Unknown() pulumi.StringOutput {
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}

// Await waits for an output, and returns its value and the resources that it came from. The value of an unknown or a
// failed output is unknown.
func Await[T any](ctx context.Context, output pulumi.Output) (input.Value[T], []pulumi.Resource, error) {
	result, err := internals.UnsafeAwaitOutput(ctx, output)
	value, _ := result.Value.(T) // an unknown value is nil
	return input.Value[T]{V: value, Unknown: !result.Known, Secret: result.Secret}, result.Dependencies, err
}
