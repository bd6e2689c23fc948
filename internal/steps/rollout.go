package steps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Rollout changes live nodes. A failed update leaves its stored inputs alone, so they describe the last rollout that
// finished.
var Rollout = plugin.Resource[RolloutInputs, RolloutOutputs]{
	Token:  "hatalos:index:Rollout",
	Check:  checkRollout,
	Refuse: refuseRollout,
	// The revision changes with a trigger or a recovery.
	Incidental: []string{"facts", "stack", "trigger", "recovery", "contents", "rotations", "adopt", "maxUnavailable"},
	Outdated:   func(change *rolloutChange, differs bool) bool { return differs || change.State.needRollout() },
	Apply:      applyRollout,
	Read:       readRollout,
}

type rolloutChange = plugin.Change[RolloutInputs, RolloutOutputs]

// RolloutInputs bring a cluster's nodes to the wanted configs, versions and membership.
type RolloutInputs struct {
	desired.Cluster
	// Facts are Guard's. Here they are stored only once they have been built.
	Facts *Facts `json:"facts,omitempty"`
	// Rotations are Guard's.
	Rotations pki.Rotations `json:"rotations,omitzero" schema:"secret"`
}

// RolloutOutputs are what the nodes have shown.
type RolloutOutputs struct {
	observe.Findings
	// Unfinished says that the first rollout met a live cluster that differs from the program, and stopped.
	Unfinished bool `json:"unfinished,omitempty"`
}

func (o RolloutOutputs) needRollout() bool {
	return o.Unfinished || slices.ContainsFunc(o.Drift, observe.Drift.NeedsRollout)
}

func (in RolloutInputs) versions() (versions plan.Versions, err error) {
	if versions.Talos, err = semver.Parse(in.TalosVersion); err == nil {
		versions.Kubernetes, err = semver.Parse(in.KubernetesVersion)
	}
	return versions, err
}

func checkRollout(change *rolloutChange, problems *problem.List) {
	if _, err := change.New.versions(); err != nil {
		problems.Addf("talosVersion", "it and kubernetesVersion must be exact, like 1.12.6: %v", err)
	}
	// Otherwise the preview of the update says it.
	if len(change.State.Drift) > 0 && !change.State.needRollout() {
		change.Warn("at the last refresh:\n" + observe.DescribeDrift(change.State.Drift, change.New.Cluster))
	}
}

func refuseRollout(change *rolloutChange, problems *problem.List) {
	old, next := change.Old, change.New
	if old == nil || change.State.Unfinished {
		return
	}
	from, fromErr := old.versions()
	if to, toErr := next.versions(); fromErr == nil && toErr == nil {
		plan.CheckVersionStep(problems, from, to)
	}
	for _, node := range next.Nodes {
		for _, gone := range change.State.Unerased {
			if node.Name == gone.Name && node.Address.IsValid() && node.Address != gone.Address {
				problems.Addf("hostname", "an earlier %s was removed with its config on it, and would take the new machine's place if it returned; "+
					"choose another name, or wipe the old machine and run `pulumi refresh` while it waits in maintenance mode", gone.Name)
			}
		}
	}
	if rotating(change) {
		lifecycle.RefuseRotation(problems, old.Cluster, next.Cluster)
	}
	lifecycle.RefusePatches(problems, old.Cluster, next.Cluster, change.State.Drift)
	if old.Facts == nil || next.Facts == nil {
		return
	}
	checkSettings(problems, old.Facts, next.Facts)
	checkNodes(problems, old.Facts, next.Facts)
	if next.Facts.Protected {
		checkProtection(problems, old.Facts, next.Facts)
	}
}

func pastOf(change *rolloutChange) observe.Past {
	if change.Old == nil {
		return observe.Past{}
	}
	return observe.Past{Last: &change.Old.Cluster, Findings: change.State.Findings}
}

func applyRollout(ctx context.Context, change *rolloutChange) (RolloutOutputs, error) {
	want, past := change.New.Cluster, pastOf(change)
	want.Access = access(change)
	if change.Preview {
		if past.Last == nil && want.Adopt {
			change.Info("adopt: nodes that something else has configured get the package's label and a fixed host name, and nothing restarts. " +
				"If the program differs from them in anything else, the deployment stops and lists that")
		}
		if past.Last != nil {
			description := lifecycle.Describe(*past.Last, want)
			if change.State.needRollout() {
				description += "\n" + observe.DescribeDrift(past.Drift, want)
			}
			if description = strings.TrimSpace(description); description != "" {
				change.Info(description)
			}
		}
		return RolloutOutputs{}, nil
	}
	found, err := lifecycle.Rollout(ctx, want, past, change.Reporter)
	if stop, stopped := errors.AsType[*observe.DriftError](err); stopped && past.Last == nil {
		// A refresh needs a resource to read.
		return RolloutOutputs{Findings: observe.Findings{Drift: stop.Drift}, Unfinished: true}, plugin.Unfinished(err)
	}
	_, err = finishStep(change.Reporter, "every node is healthy", err)
	return RolloutOutputs{Findings: found}, err
}

func readRollout(ctx context.Context, change *rolloutChange) (RolloutOutputs, error) {
	found, err := observe.Refresh(ctx, pastOf(change), change.Reporter)
	if len(found.Drift) > 0 {
		change.Warn(observe.DescribeDrift(found.Drift, change.New.Cluster))
	}
	return RolloutOutputs{Findings: found, Unfinished: change.State.Unfinished}, err
}

// RolloutArgs mirror [RolloutInputs].
type RolloutArgs struct {
	AuthorArgs
	Access                 AccessArgs               `json:"access"`
	Nodes                  []NodeArgs               `json:"nodes"`
	TalosVersion           string                   `json:"talosVersion"`
	KubernetesVersion      string                   `json:"kubernetesVersion"`
	Installer              InstallerArgs            `json:"installer"`
	Contents               map[string]plan.Contents `json:"contents,omitempty"`
	CloudControllerPending bool                     `json:"cloudControllerPending,omitempty"`
	Disposal               desired.Disposal         `json:"disposal"`
	WorkerBatchSize        int                      `json:"workerBatchSize"`
	MaxUnavailable         int                      `json:"maxUnavailable,omitempty"`
	BackupDirectory        string                   `json:"backupDirectory,omitempty"`
	Bucket                 *BucketArgs              `json:"bucket,omitempty"`
	Adopt                  bool                     `json:"adopt,omitempty"`
	NodeTimeout            desired.Duration         `json:"nodeTimeout"`
	DrainTimeout           desired.Duration         `json:"drainTimeout"`
	Trigger                string                   `json:"trigger,omitempty"`
	Recovery               string                   `json:"recovery,omitempty"`
	Facts                  FactsArgs                `json:"facts"`
	Rotations              pulumi.Input             `json:"rotations,omitzero"`
}

// InstallerArgs mirror [desired.Installer].
type InstallerArgs struct {
	Repository    string             `json:"repository"`
	Schematic     pulumi.StringInput `json:"schematic"`
	KeepSchematic bool               `json:"keepSchematic,omitempty"`
}

// NewRollout registers the step.
func NewRollout(ctx *pulumi.Context, name string, args RolloutArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return registerPlain(ctx, Rollout.Token, name, args, opts)
}
