package steps

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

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

// Milestone stands for the resources that it follows. Before the engine deletes a resource to replace it, it deletes what
// depends on it directly, and that stops here.
var Milestone = plugin.Resource[MilestoneInputs, NoOutputs]{Token: "hatalos:index:Milestone", Apply: doNothing[MilestoneInputs]}

// MilestoneInputs are none.
type MilestoneInputs struct{}

// NewMilestone registers the step.
func NewMilestone(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, Milestone.Token, name, MilestoneInputs{}, opts)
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
