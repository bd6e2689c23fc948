package steps

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// GuardArgs mirror [GuardInputs], less Guard's own memory.
type GuardArgs struct {
	FactsArgs
	Metal         bool                                        `json:"metal,omitempty"`
	Authorities   pulumi.Input                                `json:"authorities,omitempty"`
	Rotate        plan.Rotate                                 `json:"rotate"`
	Restore       *RestoreArgs                                `json:"restore,omitempty"`
	Digest        pulumi.StringInput                          `json:"digest"`
	PatchProblems map[talosversion.Contract][]problem.Problem `json:"patchProblems,omitempty"`
	Shapes        map[string]pulumi.StringMap                 `json:"shapes,omitempty"`
	Obstacles     plan.Obstacles                              `json:"obstacles,omitempty"`
}

// RestoreArgs mirror [Restore].
type RestoreArgs struct {
	Snapshot string             `json:"snapshot"`
	TokenID  pulumi.StringInput `json:"tokenId"`
	Bucket   *BucketArgs        `json:"bucket,omitzero"`
}

// FactsArgs mirror [Facts].
type FactsArgs struct {
	Frozen    map[string]FrozenSettingArgs `json:"frozen"`
	Versions  plan.Versions                `json:"versions"`
	Secrets   SecretsIdentityArgs          `json:"secrets"`
	Endpoint  GuardedEndpoint              `json:"endpoint"`
	Nodes     []GuardedNodeArgs            `json:"nodes"`
	Protected bool                         `json:"protected"`
}

// FrozenSettingArgs mirror [FrozenSetting].
type FrozenSettingArgs struct {
	Value     pulumi.StringInput `json:"value"`
	Secret    bool               `json:"secret,omitempty"`
	Why       string             `json:"why"`
	OnceBuilt bool               `json:"onceBuilt,omitempty"`
	Grows     bool               `json:"grows,omitempty"`
}

// SecretsIdentityArgs mirror [SecretsIdentity].
type SecretsIdentityArgs struct {
	Fingerprint pulumi.StringInput `json:"fingerprint"`
	Lineage     pulumi.StringInput `json:"lineage,omitempty"`
	Supplied    bool               `json:"supplied"`
	Generated   bool               `json:"generated,omitempty"`
}

// GuardedNodeArgs mirror [GuardedNode].
type GuardedNodeArgs struct {
	Name    string             `json:"name"`
	Role    plan.Role          `json:"role"`
	Path    string             `json:"path,omitempty"`
	Address pulumi.StringInput `json:"address,omitempty"`
}

// GuardState mirrors [GuardOutputs].
type GuardState struct {
	pulumi.CustomResourceState

	Contract pulumi.StringOutput `pulumi:"contract"`
	Revision pulumi.IntOutput    `pulumi:"revision"`
	Stack    pulumi.StringOutput `pulumi:"stack"`

	BootKubernetes   pulumi.StringOutput `pulumi:"bootKubernetes"`
	FirstFingerprint pulumi.StringOutput `pulumi:"firstFingerprint"`
	Rotations        pulumi.MapOutput    `pulumi:"rotations"`
	Resizes          pulumi.MapOutput    `pulumi:"resizes"`
}

// NewGuard registers the step.
func NewGuard(ctx *pulumi.Context, name string, args GuardArgs, opts ...pulumi.ResourceOption) (*GuardState, error) {
	state := &GuardState{}
	return state, register(ctx, Guard.Token, name, args, state, opts)
}
