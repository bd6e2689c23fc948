package steps

import (
	"context"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bootstrap"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Bootstrap starts etcd when it is created, and again only when the program asks for a recovery.
var Bootstrap = plugin.Resource[BootstrapInputs, NoOutputs]{
	Token:    "hatalos:index:Bootstrap",
	Check:    checkBootstrap,
	Outdated: func(change *bootstrapChange, _ bool) bool { return recoveryRequested(change) },
	Apply:    applyBootstrap,
}

type bootstrapChange = plugin.Change[BootstrapInputs, NoOutputs]

// BootstrapInputs start a cluster's etcd, once in its life.
type BootstrapInputs struct {
	bootstrap.Request
	// StartEmpty asks for an empty etcd in place of a lost one.
	StartEmpty bool `json:"startEmpty,omitempty"`
}

// recoveryRequested is true only in the deployment that adds or changes the request. One that is
// left in the program must not roll the cluster back when it is lost again, years later.
func recoveryRequested(change *bootstrapChange) bool {
	var old BootstrapInputs
	if change.Old != nil {
		old = *change.Old
	}
	return change.New.Snapshot != "" && change.New.Snapshot != old.Snapshot || change.New.StartEmpty && !old.StartEmpty
}

func checkBootstrap(change *bootstrapChange, problems *problem.List) {
	path := change.New.Snapshot
	if path == "" || change.New.Bucket != nil || !recoveryRequested(change) {
		return
	}
	if info, err := os.Stat(snapshot.LocalPath(path)); err != nil || !info.Mode().IsRegular() {
		problems.Addf("recovery.snapshot", "%q is not a file; give the path of an etcd snapshot, absolute or from the project's folder", path)
	}
}

func applyBootstrap(ctx context.Context, change *bootstrapChange) (NoOutputs, error) {
	if change.Preview {
		if change.Old != nil {
			change.Info("etcd will be started anew as recovery asks, unless a control plane still has its data")
		}
		return NoOutputs{}, nil
	}
	started, err := bootstrap.Run(ctx, change.New.Request, change.Reporter)
	if err == nil && !started && recoveryRequested(change) {
		change.Warn("recovery: a control plane has etcd data, so nothing was restored or emptied; " +
			"to recover, remove recovery and deploy, save its data with `talosctl etcd snapshot`, wipe every control plane, then add it again")
	}
	return finishStep(change.Reporter, "the cluster is bootstrapped", err)
}

// BootstrapArgs mirror [BootstrapInputs].
type BootstrapArgs struct {
	AuthorArgs
	Access        AccessArgs       `json:"access"`
	ControlPlanes []NodeArgs       `json:"controlPlanes"`
	Snapshot      string           `json:"snapshot,omitempty"`
	Bucket        *BucketArgs      `json:"bucket,omitempty"`
	Adopt         bool             `json:"adopt,omitempty"`
	Timeout       desired.Duration `json:"timeout"`
	StartEmpty    bool             `json:"startEmpty,omitempty"`
}

// NewBootstrap registers the step.
func NewBootstrap(ctx *pulumi.Context, name string, args BootstrapArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, Bootstrap.Token, name, args, opts)
}
