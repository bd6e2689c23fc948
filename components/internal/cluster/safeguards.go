package cluster

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// enrollServers follows the rollout, so that a server which never joined can still be made anew. It returns the last of
// the two steps.
func (b booted) enrollServers(rollout pulumi.Resource) (pulumi.Resource, error) {
	servers := map[string]pulumi.Resource{}
	record := steps.RecordArgs{Resize: b.resizes, Access: b.access(), Nodes: map[string]steps.RecordedNodeArgs{}}
	record.Access.Authorities = nil
	for _, n := range b.nodes {
		if n.Server.Resource == nil {
			continue
		}
		shape := pulumi.StringMap{}
		for _, setting := range n.Server.Immutable {
			shape[setting.Property] = setting.Built
		}
		servers[n.Key], record.Nodes[n.Key] = n.Server.Resource, steps.RecordedNodeArgs{Name: n.Name(), Address: n.reserved.Address, Shape: shape}
	}
	if len(servers) == 0 {
		return rollout, nil
	}
	return steps.NewRoster(b.scope.Ctx, rosterName(b.scope, b.resizes), servers, record, b.after(rollout)...)
}

// shieldMachines returns the nodes for the program, with ids that depend on a milestone and not on the servers. Otherwise
// the rebuild of one machine would first delete the user's resources that are made from any node.
func (b booted) shieldMachines() ([]Node, error) {
	if !b.spec.Plan.Platform.CreatesMachines {
		return b.nodes, nil
	}
	milestone, err := steps.NewMilestone(b.scope.Ctx, b.scope.Child("machines"), b.after(machinesOf(b.nodes)...)...)
	if err != nil {
		return nil, err
	}
	nodes := slices.Clone(b.nodes)
	for i, n := range nodes {
		id := milestone.URN().ApplyTWithContext(b.scope.Ctx.Context(), func(ctx context.Context, _ pulumi.URN) (pulumi.StringOutput, error) {
			id, _, err := plugin.Await[string](ctx, n.Server.ID)
			return providers.StringOutput(id), err
		})
		// The generic functions take no output that holds another.
		nodes[i].Server.ID = id.ApplyT(func(id string) string { return id }).(pulumi.StringOutput)
	}
	return nodes, nil
}

// checkKeys is for machines that outlive the stack. It registers its step whether or not that has work to do, since
// dropping it would run it.
func (b booted) checkKeys(name string, after ...pulumi.Resource) ([]pulumi.Resource, error) {
	if b.spec.blueprint.Disposal == desired.ShutDown {
		return nil, nil
	}
	var args steps.KeyCheckArgs
	if !input.Given(b.spec.suppliedSecrets) && !b.spec.blueprint.DiscardsSecrets {
		args.Authorities = b.keys.authorities()
		for _, n := range b.nodes {
			args.Nodes = append(args.Nodes, steps.NodeArgs{Name: pulumi.String(n.Hostname), Address: n.reserved.Address})
		}
	}
	step, err := steps.NewKeyCheck(b.scope.Ctx, b.scope.Child(name), args, b.after(after...)...)
	return []pulumi.Resource{step}, err
}
