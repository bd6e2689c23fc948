package steps

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Roster keeps the engine from deleting a node's machine in order to make it anew.
var Roster = plugin.Resource[RosterInputs, NoOutputs]{
	Token: "hatalos:index:Roster",
	Refuse: func(change *plugin.Change[RosterInputs, NoOutputs], problems *problem.List) {
		for _, node := range slices.Sorted(slices.Values(change.Unknown)) {
			problems.Addf("retired", "the machine of %s would be deleted and made anew, with its disk, while it is a node of the cluster; "+
				"to replace it, add %[1]s to its pool's retired, so that a successor joins first. "+
				"If a port or an interface was detached, attach it again", node)
		}
	},
	Apply: doNothing[RosterInputs],
}

// RosterInputs are one for each node that has been in the cluster, under its key. Each comes from the node's machine,
// and is known even in a preview.
type RosterInputs struct{}

// KeyCheck does nothing until it is deleted.
var KeyCheck = plugin.Resource[KeyCheckInputs, NoOutputs]{
	Token:  "hatalos:index:KeyCheck",
	Apply:  doNothing[KeyCheckInputs],
	Delete: checkKeys,
}

// KeyCheckInputs stop a destroy that would leave metal machines running, and delete the only keys to them.
type KeyCheckInputs struct {
	// Authorities are nil if the user has the secrets, or lets them go.
	Authorities *pki.Authorities `json:"authorities,omitempty" schema:"secret"`
	// Nodes are the machines to ask.
	Nodes []desired.Node `json:"nodes,omitempty"`
}

func checkKeys(ctx context.Context, old KeyCheckInputs, reporter plugin.Reporter) error {
	if old.Authorities == nil {
		return nil
	}
	holding, silent, err := observe.KeyHolders(ctx, *old.Authorities, old.Nodes)
	switch {
	case err != nil:
		return err
	case holding != "":
		return fmt.Errorf("this stack has the only keys to %s, which would go on running. Reset the machines first with "+
			"`talosctl reset --graceful=false --reboot --system-labels-to-wipe STATE`. Or save the secrets output, "+
			"set metal.discardSecretsOnDestroy and deploy that", holding)
	case silent != "":
		reporter.Warn("no answer from " + silent + "; without this stack's secrets, a machine that still has its config can be wiped only from its console")
	}
	return nil
}

// Salt never changes, since resources are named by it.
var Salt = plugin.Resource[SaltInputs, SaltOutputs]{
	Token: "hatalos:index:Salt",
	Apply: func(_ context.Context, change *plugin.Change[SaltInputs, SaltOutputs]) (SaltOutputs, error) {
		if change.Preview || change.State.Value != nil {
			return change.State, nil
		}
		return SaltOutputs{Value: new(rand.Text())}, nil
	},
}

// SaltInputs make a random secret, once.
type SaltInputs struct{}

// SaltOutputs keep the hash of a secret, in a resource's name, from giving the secret away.
type SaltOutputs struct {
	// Value is nil in the preview that would make it.
	Value *string `json:"value" schema:"secret"`
}

// Sweep brings the plugin into every run of a stack that has no other use for it, so that its cleanup runs.
var Sweep = plugin.Resource[SweepInputs, NoOutputs]{Token: "hatalos:index:Sweep", Apply: doNothing[SweepInputs]}

// SweepInputs have the copies of the kubeconfig removed, which the Kubernetes provider leaves in the temporary folder.
type SweepInputs struct{}

// NewRoster registers the step for some servers, by their nodes' keys.
func NewRoster(ctx *pulumi.Context, name string, servers map[string]pulumi.Resource, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	args := pulumi.Map{}
	for key, server := range servers {
		args[key] = server.URN().ApplyT(func(pulumi.URN) bool { return true })
	}
	state := &struct{ pulumi.CustomResourceState }{}
	return state, ctx.RegisterResource(Roster.Token, name, args, state, slices.Concat(opts, plugin.StepOptions())...)
}

// KeyCheckArgs mirror [KeyCheckInputs].
type KeyCheckArgs struct {
	Authorities pulumi.Input `json:"authorities,omitempty"`
	Nodes       []NodeArgs   `json:"nodes,omitempty"`
}

// NewKeyCheck registers the step.
func NewKeyCheck(ctx *pulumi.Context, name string, args KeyCheckArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, KeyCheck.Token, name, args, opts)
}

// NewSalt registers the step, and returns its value.
func NewSalt(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (pulumi.StringOutput, error) {
	var state struct {
		pulumi.CustomResourceState
		Value pulumi.StringOutput `pulumi:"value"`
	}
	err := register(ctx, Salt.Token, name, SaltInputs{}, &state, opts)
	return state.Value, err
}

// NewSweep registers the step.
func NewSweep(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, Sweep.Token, name, SweepInputs{}, opts)
}
