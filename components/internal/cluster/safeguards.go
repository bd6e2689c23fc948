package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
)

// enrollServers follows the rollout, so that a server which never joined can still be made anew. It returns the last of
// the two steps.
func (b booted) enrollServers(rollout pulumi.Resource) (pulumi.Resource, error) {
	servers := map[string]pulumi.Resource{}
	for _, n := range b.nodes {
		if n.Server.Resource != nil {
			servers[n.Key] = n.Server.Resource
		}
	}
	if len(servers) == 0 {
		return rollout, nil
	}
	return steps.NewRoster(b.scope.Ctx, b.scope.Child("roster"), servers, b.after(rollout)...)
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
