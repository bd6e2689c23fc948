package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// enrollMachines follows the rollout, so that a machine which never joined can still be made anew.
func (b *builder) enrollMachines() error {
	if !b.plan.Platform.CreatesMachines {
		return nil
	}
	servers := pulumi.Map{}
	for _, n := range b.nodes {
		servers[n.Key] = n.machine.Server.URN().ApplyT(func(pulumi.URN) bool { return true })
	}
	return b.step(steps.Roster.Token, "roster", servers, &plainStep{})
}

// watchKeys registers the step that a destroy meets first, so that its refusal leaves the stack whole.
func (b *builder) watchKeys() error { return b.checkKeys("key-check") }

// checkKeys registers its step whether or not that has work to do, since dropping it would run it.
func (b *builder) checkKeys(name string) error {
	if b.plan.Platform.CreatesMachines {
		return nil
	}
	inputs := pulumi.Map{}
	if !input.Given(b.suppliedSecrets) && !b.metal.DiscardSecretsOnDestroy {
		var machines pulumi.Array
		for _, n := range b.plan.Nodes {
			machines = append(machines, properties(desired.Node{Name: n.Hostname}, pulumi.Map{"address": providers.StringOutput(n.Machine.Address)}))
		}
		inputs = pulumi.Map{"authorities": b.authorities(), "nodes": machines}
	}
	return b.step(steps.KeyCheck.Token, name, inputs, &plainStep{})
}
