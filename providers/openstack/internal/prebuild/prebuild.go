package prebuild

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
)

// buildState mirrors [BuildOutputs].
type buildState struct {
	pulumi.CustomResourceState

	Built pulumi.MapOutput `pulumi:"built"`
}

// Prebuilt hands the parts of one build to the provider's resources.
type Prebuilt struct {
	scope   providers.Scope
	name    string
	region  binding.Region
	session pulumi.Output
	step    *buildState
	imports pulumi.StringMapOutput
}

// New registers the steps that build a layout, under a part of a child's name.
func New(
	scope providers.Scope, name string, region binding.Region, session octavia.Session, layout pulumix.Output[octavia.Layout], opts ...pulumi.ResourceOption,
) (*Prebuilt, error) {
	p := &Prebuilt{scope: scope, name: name, region: region, step: &buildState{}}
	unfinished := pulumix.Apply(layout, func(layout octavia.Layout) bool {
		description, _ := p.descriptionOf(layout.PortID) // Without an answer, the last build's imports are tried as they are.
		return octavia.IsMark(description)
	})
	if p.session = sessionFor(scope.Ctx.Context(), session, unfinished); scope.Ctx.DryRun() {
		p.session = pulumi.ToSecret(plugin.Unknown()) // Each run has another token, which a saved plan must allow.
	}
	args := pulumi.Map{
		"session": p.session, "unfinished": pulumix.Cast[pulumi.BoolOutput](unfinished),
		"layout": pulumix.Cast[pulumi.MapOutput](pulumix.ApplyErr(layout, plugin.Properties[octavia.Layout])),
	}
	options, cleanup := scope.Options(append(opts, plugin.StepOptions()...)...), &struct{ pulumi.CustomResourceState }{}
	if err := scope.Ctx.RegisterResource(cleanupStep.Token, scope.Child(name, "cleanup"), args, cleanup, options...); err != nil {
		return nil, err
	}
	options = append(options, pulumi.DependsOn([]pulumi.Resource{cleanup}))
	if err := scope.Ctx.RegisterResource(buildStep.Token, scope.Child(name), args, p.step, options...); err != nil {
		return nil, err
	}
	p.imports = p.step.Built.ApplyT(p.pending).(pulumi.StringMapOutput)
	return p, nil
}

// sessionFor withholds the session from a new build whose layout has a secret, which an import would write to the state as
// plain text. Whether the last is unfinished comes from the layout, and so is as secret as that.
func sessionFor(ctx context.Context, session octavia.Session, unfinished pulumix.Output[bool]) pulumi.Output {
	return pulumi.ToSecret(pulumix.Cast[pulumi.MapOutput](pulumix.ApplyErr(unfinished, func(bool) (map[string]any, error) {
		if awaited, _, _ := plugin.Await[bool](ctx, pulumix.Cast[pulumi.BoolOutput](unfinished)); awaited.Secret && !awaited.V {
			return plugin.Properties(octavia.Session{})
		}
		return plugin.Properties(session)
	})))
}

// descriptionOf is empty if there is no such port.
func (p *Prebuilt) descriptionOf(portID string) (string, error) {
	if portID == "" {
		return "", nil
	}
	port, err := binding.LookupPort(p.scope.Ctx, binding.PortQuery{Region: p.region.Query(), ID: portID}, pulumi.Parent(p.scope.Parent))
	if err != nil && !lookup.FoundNothing(err) {
		return "", fmt.Errorf("reading the load balancer's port: %s", lookup.Explain(err))
	}
	return port.Description, nil
}

// pending returns the imports while the port has the build's mark. After that the resources must go without them, since
// the engine would refuse to replace one, and could not make it anew once it is lost.
func (p *Prebuilt) pending(properties map[string]any) (map[string]string, error) {
	built, err := plugin.FromProperties[octavia.Built](properties)
	if err != nil || built.Mark == "" {
		return map[string]string{}, err
	}
	if description, err := p.descriptionOf(built.PortID); description != built.Mark {
		return map[string]string{}, err
	}
	return built.Imports, nil
}

// Options have a resource follow the build, and import its part if the build has left that.
func (p *Prebuilt) Options(key string) pulumi.ResourceOption {
	id := p.imports.ApplyT(func(imports map[string]string) pulumi.ID { return pulumi.ID(imports[key]) }).(pulumi.IDOutput)
	return pulumi.Composite(pulumi.Import(id), pulumi.DependsOn([]pulumi.Resource{p.step}))
}

// Finish registers the step that takes the mark away, after the resources that import.
func (p *Prebuilt) Finish(after []pulumi.Resource) (pulumi.Resource, error) {
	step, options := &struct{ pulumi.CustomResourceState }{}, append(plugin.StepOptions(), pulumi.DependsOn(after))
	args := pulumi.Map{"session": p.session, "built": p.step.Built}
	return step, p.scope.Ctx.RegisterResource(importedStep.Token, p.scope.Child(p.name, "imported"), args, step, p.scope.Options(options...)...)
}
