// Package schematic asks an Image Factory for the id of a build of Talos.
package schematic

import (
	"cmp"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos/imagefactory"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Factory registers the schematics of one component.
type Factory struct {
	scope providers.Scope
	// provider is nil for the public factory.
	provider func() (*talos.Provider, error)
}

// NewFactory registers nothing yet.
func NewFactory(scope providers.Scope, url string) Factory {
	factory := Factory{scope: scope}
	if url != plan.DefaultImageFactory {
		factory.provider = sync.OnceValues(func() (*talos.Provider, error) {
			return talos.NewProvider(scope.Ctx, scope.Child("factory"), &talos.ProviderArgs{ImageFactoryUrl: pulumi.String(url)}, scope.Options()...)
		})
	}
	return factory
}

// ID returns the factory's id for a build of Talos. The owner, if any, is part of its resource's name.
// The id of the plain build is a constant, so Pulumi need not reach a factory that only the machines can.
func (f Factory) ID(build plan.Schematic, owner ...string) (pulumi.StringOutput, error) {
	if !build.Named() || build.ID != "" || build.Unknown {
		return providers.StringOutput(input.Value[string]{V: cmp.Or(build.ID, machineconfig.EmptySchematic), Unknown: build.Unknown, Secret: build.Secret}), nil
	}
	text, err := build.Text()
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	// The plugin would update it in place, and an update cannot change the id.
	opts := f.scope.Options(pulumi.ReplaceOnChanges([]string{"schematic"}))
	if f.provider != nil {
		provider, err := f.provider()
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		opts = append(opts, pulumi.Provider(provider))
	}
	schematic, err := imagefactory.NewSchematic(f.scope.Ctx, f.scope.Child(append(owner, "schematic")...),
		&imagefactory.SchematicArgs{Schematic: providers.StringOutput(input.Value[string]{V: text, Secret: build.Secret})}, opts...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return schematic.ID().ToStringOutput(), nil
}
