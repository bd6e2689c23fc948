// Package prebuild makes a load balancer's parts ahead of the resources of Pulumi's provider, which then import them.
// Octavia can build all of them in one call, and a rerun finds what a killed run has made. The provider can do neither.
package prebuild

import (
	"cmp"
	"context"
	"errors"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
)

// Steps are the custom resources.
var Steps = []plugin.Custom{cleanupStep, buildStep, importedStep}

// cleanupStep comes before the build, so that the state has it however that ends. A destroy then finds the load balancer.
var cleanupStep = plugin.Resource[BuildInputs, steps.NoOutputs]{
	Token:      "hatalos:index:BalancerCleanup",
	Incidental: []string{"session", "layout", "unfinished"},
	Apply: func(context.Context, *plugin.Change[BuildInputs, steps.NoOutputs]) (steps.NoOutputs, error) {
		return steps.NoOutputs{}, nil
	},
	Delete: func(ctx context.Context, old BuildInputs, _ plugin.Reporter) error {
		return old.Session.Discard(ctx, old.Layout)
	},
}

var buildStep = plugin.Resource[BuildInputs, BuildOutputs]{
	Token:      "hatalos:index:BalancerBuild",
	Incidental: []string{"session", "unfinished"},
	Outdated: func(change *plugin.Change[BuildInputs, BuildOutputs], differs bool) bool {
		return differs || change.New.Unfinished
	},
	Apply: applyBuild,
}

// BuildInputs describe a load balancer.
type BuildInputs struct {
	// Session is zero where the package cannot call Octavia, which leaves everything to the provider.
	Session octavia.Session `json:"session" schema:"secret"`
	// Layout is the load balancer with all its parts.
	Layout octavia.Layout `json:"layout"`
	// Unfinished says that the port has the mark of an earlier build, whose parts may have changed since.
	Unfinished bool `json:"unfinished"`
}

// BuildOutputs say what is to be imported.
type BuildOutputs struct {
	// Built is nil while unknown.
	Built *octavia.Built `json:"built"`
}

func applyBuild(ctx context.Context, change *plugin.Change[BuildInputs, BuildOutputs]) (BuildOutputs, error) {
	session := change.New.Session
	switch {
	case change.Preview:
		return BuildOutputs{}, nil
	case session.Token == "":
		return BuildOutputs{Built: cmp.Or(change.State.Built, &octavia.Built{})}, nil
	}
	// A later load balancer takes the place of one that the stack has, which is the provider's work.
	built, err := session.Build(ctx, change.New.Layout, change.Old == nil)
	if built.OneAmphora {
		change.Warn("the load balancer is a single amphora, and both APIs are away while that is down. For production, build the cluster with " +
			property.BalancerFlavor + " set to an active-standby flavor; `openstack loadbalancer flavor list` shows the choices")
	}
	return BuildOutputs{Built: &built}, err
}

var importedStep = plugin.Resource[ImportedInputs, steps.NoOutputs]{
	Token:      "hatalos:index:BalancerImported",
	Incidental: []string{"session"},
	Apply: func(ctx context.Context, change *plugin.Change[ImportedInputs, steps.NoOutputs]) (steps.NoOutputs, error) {
		in := change.New
		switch {
		case change.Preview || in.Built.Mark == "":
			return steps.NoOutputs{}, nil
		case in.Session.Token == "":
			return steps.NoOutputs{}, errors.New("the cloud's Octavia did not answer at the start of this run; run `pulumi up` again")
		}
		return steps.NoOutputs{}, in.Session.Unmark(ctx, in.Built.PortID)
	},
}

// ImportedInputs end a build, once the stack has its parts.
type ImportedInputs struct {
	// Session is as for the build.
	Session octavia.Session `json:"session" schema:"secret"`
	// Built is the build's output.
	Built octavia.Built `json:"built"`
}
