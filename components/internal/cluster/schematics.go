package cluster

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/schematic"
	"github.com/hatalos/pulumi-hatalos/internal/imagefactory"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// checkExtensions returns the step that everything else must wait for, if the program names any extension or overlay.
func checkExtensions(scope providers.Scope, c *plan.Cluster) ([]pulumi.Resource, error) {
	request := imagefactory.Request{Factory: c.ImageFactory, TalosVersion: c.Talos.String(), Extensions: map[string]string{}, Overlays: map[string]string{}}
	ask := func(prefix string, contents plan.Contents) {
		for _, name := range contents.Extensions {
			request.Extensions[name] = prefix + "extensions"
		}
		if contents.Overlay != "" {
			request.Overlays[contents.Overlay] = prefix + "overlay"
		}
	}
	for _, pool := range slices.Backward(c.Pools) {
		ask(pool.Path+".", pool.Schematic.Contents())
	}
	ask("", c.Schematic.Contents())
	if len(request.Extensions)+len(request.Overlays) == 0 {
		return nil, nil
	}
	check, err := steps.NewExtensionCheck(scope.Ctx, scope.Child("extension-check"), request, scope.Options()...)
	return []pulumi.Resource{check}, err
}

func registerSchematics(scope providers.Scope, c *plan.Cluster) (ids providers.Schematics, err error) {
	factory := schematic.NewFactory(scope, c.ImageFactory)
	if ids.Cluster, err = factory.ID(c.Schematic); err != nil {
		return ids, err
	}
	ids.Own = map[*plan.Pool]pulumi.StringOutput{}
	for _, pool := range c.Pools {
		if !pool.OwnSchematic {
			continue
		}
		if ids.Own[pool], err = factory.ID(pool.Schematic, pool.Name); err != nil {
			return ids, err
		}
	}
	return ids, nil
}

// installer is that of the pools that have none of their own.
func (b booted) installer() steps.InstallerArgs {
	c := b.spec.Plan
	ownImage := c.Platform.OwnImage || slices.ContainsFunc(c.Pools, func(pool *plan.Pool) bool { return input.Given(pool.Image) })
	return steps.InstallerArgs{
		Repository: machineconfig.InstallerRepository(c, c.Schematic.SecureBoot), Schematic: b.schematics.Cluster, KeepSchematic: !c.Schematic.Named() && ownImage,
	}
}

// installerOf is nil for a pool that takes the cluster's.
func (b booted) installerOf(pool *plan.Pool) *steps.InstallerArgs {
	c, shared := b.spec.Plan, b.installer()
	keeps := pool.KeepsImage() || shared.KeepSchematic && !pool.OwnSchematic
	if !pool.OwnSchematic && keeps == shared.KeepSchematic && pool.Schematic.SecureBoot == c.Schematic.SecureBoot {
		return nil
	}
	return &steps.InstallerArgs{Repository: machineconfig.InstallerRepository(c, pool.Schematic.SecureBoot), Schematic: b.schematics.Of(pool), KeepSchematic: keeps}
}

// contentsOf returns what the preview may tell of each pool's schematic.
func contentsOf(c *plan.Cluster) map[string]plan.Contents {
	contents := map[string]plan.Contents{}
	for _, pool := range c.Pools {
		if build := pool.Schematic; build.Named() && build.ID == "" && !build.Unknown && !build.Secret {
			contents[pool.Name] = build.Contents()
		}
	}
	return contents
}
