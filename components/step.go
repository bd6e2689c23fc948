package components

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// properties returns a custom resource's inputs: the fields of known, overlaid with those that are
// outputs. Keeping each output apart lets a preview show the rest.
func properties[T any](known T, outputs pulumi.Map) pulumi.Map {
	values, err := plugin.Properties(known)
	if err != nil {
		panic(err) // the input types hold nothing that JSON cannot
	}
	all := pulumi.Map{}
	for key, value := range values {
		if value != nil {
			all[key] = pulumi.Any(value)
		}
	}
	maps.Copy(all, outputs)
	return all
}

// step registers a custom resource after what is done, and makes it what the next step waits for.
func (b *builder) step(token, name string, inputs pulumi.Map, resource pulumi.CustomResource, opts ...pulumi.ResourceOption) error {
	opts = slices.Concat(opts, plugin.StepOptions(), []pulumi.ResourceOption{pulumi.DependsOn(b.done)})
	b.done = []pulumi.Resource{resource}
	return b.scope.Ctx.RegisterResource(token, b.scope.Child(name), inputs, resource, b.scope.Options(opts...)...)
}

// onceDone returns a secret that resolves after the last step, and depends on it.
func (b *builder) onceDone(secret pulumi.StringOutput) pulumi.StringOutput {
	return secretString(pulumix.Apply2(secret, typed[pulumi.URN](b.done[0].URN()), func(text string, _ pulumi.URN) string { return text }))
}

// plainStep is a custom resource whose outputs nothing uses.
type plainStep struct{ pulumi.CustomResourceState }

// typed gives an output of the SDK's older kind its element type.
func typed[T any](output pulumi.Output) pulumix.Output[T] {
	return pulumix.MustConvertTyped[T](output)
}

func secretString(text pulumix.Output[string]) pulumi.StringOutput {
	return pulumi.ToSecret(pulumix.Cast[pulumi.StringOutput](text)).(pulumi.StringOutput)
}
