package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// booted is a cluster whose machines and endpoint are registered. The steps that call nodes read it, and never change it.
type booted struct {
	scope      providers.Scope
	spec       Spec
	keys       keys
	guard      guard
	schematics providers.Schematics
	endpoint   endpoint.Served
	nodes      []Node
	// resizes is how many there have been.
	resizes int
}

// after returns the options of a step that follows some resources.
func (b booted) after(resources ...pulumi.Resource) []pulumi.ResourceOption {
	return b.scope.Options(pulumi.DependsOn(resources))
}

func (b booted) author() steps.AuthorArgs {
	return steps.AuthorArgs{Stack: b.guard.Stack, Revision: b.guard.Revision}
}

// access is the operator's way in. It uses the platform's addresses, since the user's DNS name may not exist yet.
func (b booted) access() steps.AccessArgs {
	e := b.endpoint
	return steps.AccessArgs{
		Authorities:     b.keys.authorities(),
		TalosHosts:      e.TalosExternal,
		KubernetesURL:   e.AddressURL,
		InternalURL:     e.InternalURL,
		Kind:            e.Spec.Kind,
		SpareURLs:       e.SpareURLs,
		AtControlPlanes: e.Addresses.AtMembers,
		Filtered:        len(e.Spec.Access.Kubernetes)+len(e.Spec.Access.Talos) > 0,
		Metal:           !b.spec.Plan.Platform.CreatesMachines,
	}
}

// identify describes nodes to a step that only calls them.
func (b booted) identify(nodes []Node) []steps.NodeArgs {
	args := make([]steps.NodeArgs, len(nodes))
	for i, n := range nodes {
		args[i] = steps.NodeArgs{Name: n.Name(), Role: n.Pool.Role, Pool: n.Pool.Name, Address: n.reserved.Address, MachineID: n.Server.ID}
		args[i].Skipped = b.spec.Plan.Lifecycle.Skipped[n.Key]
		if placement := n.Pool.Placement; placement != nil {
			args[i].InternalURL = b.endpoint.URL(providers.StringOutput(placement.VIP))
		}
	}
	return args
}

// describe adds what a step needs to configure the nodes.
func (b booted) describe(nodes []Node) []steps.NodeArgs {
	args := b.identify(nodes)
	for i, n := range nodes {
		args[i].Config, args[i].Labels, args[i].Taints = n.config, n.Pool.Labels, n.Pool.Taints
		m := n.Machine
		if m == nil {
			continue
		}
		args[i].DiskNamed, args[i].DiskSelected = m.DiskNamed || b.spec.trial.diskPicked[m], m.DiskSelector != nil
		args[i].MaintenanceAddress = providers.Optional(m.MaintenanceAddress)
		if m.MAC == "" && m.Link == "" && n.Pool.Role == plan.ControlPlane && b.endpoint.Spec.Kind.Shared {
			args[i].FloatingVIP = providers.StringOutput(b.endpoint.Spec.VIP)
		}
	}
	return args
}
