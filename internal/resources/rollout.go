package resources

import (
	"context"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Rollout changes live nodes. A failed update leaves its stored inputs alone, so they always
// describe the last rollout that finished.
var Rollout = plugin.Resource[RolloutInputs, NoOutputs]{
	Token: "hatalos:index:Rollout",
	Check: checkRollout,
	Apply: applyRollout,
}

type rolloutChange = plugin.Change[RolloutInputs, NoOutputs]

// RolloutInputs bring a cluster's nodes to the wanted configs, versions and membership.
type RolloutInputs struct {
	lifecycle.RolloutRequest
	// Revision is Guard's count of edits, so that undoing one runs this step too.
	Revision int `json:"revision"`
}

func (in RolloutInputs) versions() (versions plan.Versions, err error) {
	if versions.Talos, err = semver.Parse(in.TalosVersion); err == nil {
		versions.Kubernetes, err = semver.Parse(in.KubernetesVersion)
	}
	return versions, err
}

func checkRollout(change *rolloutChange, problems *problem.List) {
	to, err := change.New.versions()
	if err != nil {
		problems.Addf("talosVersion", "it and kubernetesVersion must be exact, like 1.12.6: %v", err)
		return
	}
	if change.Old == nil {
		return
	}
	if from, err := change.Old.versions(); err == nil {
		plan.CheckVersionStep(problems, from, to)
	}
}

func applyRollout(ctx context.Context, change *rolloutChange) (NoOutputs, error) {
	if change.Preview {
		if change.Old != nil {
			if description := lifecycle.Describe(change.Old.RolloutRequest, change.New.RolloutRequest); description != "" {
				change.Info(description)
			}
		}
		return NoOutputs{}, nil
	}
	var previous []cluster.Node
	if change.Old != nil {
		previous = change.Old.Nodes
	}
	return finishStep(change.Reporter, "every node is healthy", lifecycle.Rollout(ctx, change.New.RolloutRequest, previous, change.Reporter))
}
