// Package schematic asks an Image Factory for the id of a build of Talos.
package schematic

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos/imagefactory"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// New returns the Image Factory's id for Talos with the extensions.
// The id without any is a constant, so Pulumi need not reach a factory that only the machines can.
func New(scope providers.Scope, extensions []string, factoryURL string) (pulumi.StringOutput, error) {
	if len(extensions) == 0 {
		return pulumi.String(machineconfig.EmptySchematic).ToStringOutput(), nil
	}
	// The plugin would update it in place, and an update cannot change the id.
	opts := scope.Options(pulumi.ReplaceOnChanges([]string{"schematic"}))
	if factoryURL != plan.DefaultImageFactory {
		factory, err := talos.NewProvider(scope.Ctx, scope.Child("factory"), &talos.ProviderArgs{ImageFactoryUrl: pulumi.String(factoryURL)}, scope.Options()...)
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		opts = append(opts, pulumi.Provider(factory))
	}
	schematic, err := imagefactory.NewSchematic(scope.Ctx, scope.Child("schematic"),
		&imagefactory.SchematicArgs{Schematic: pulumi.String(machineconfig.Schematic(extensions))}, opts...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return schematic.ID().ToStringOutput(), nil
}
