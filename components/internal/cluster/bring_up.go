package cluster

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"

	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// bootstrap also waits for the control planes, and for the way to them.
func (b booted) bootstrap(after ...pulumi.Resource) (pulumi.Resource, error) {
	// This check serves a cluster that never gets as far as the last one.
	keyCheck, err := b.checkKeys("first-key-check")
	if err != nil {
		return nil, err
	}
	settings := b.spec.Plan.Lifecycle
	return steps.NewBootstrap(b.scope.Ctx, b.scope.Child("bootstrap"), steps.BootstrapArgs{
		AuthorArgs:    b.author(),
		Access:        b.access(),
		ControlPlanes: b.describe(controlPlanesByName(b.nodes)),
		Snapshot:      settings.RestoreSnapshot,
		Bucket:        bucketAt(settings.RestoreFrom, b.spec.Plan, b.keys),
		Adopt:         settings.Adopt,
		StartEmpty:    settings.StartEmpty,
		Timeout:       desired.Duration(settings.BootstrapTimeout),
	}, b.after(slices.Concat(after, keyCheck, b.endpoint.Resources, machinesOf(controlPlanes(b.nodes)))...)...)
}

// rollOut also waits for every machine. It returns the step after which they are all nodes of the cluster.
func (b booted) rollOut(after ...pulumi.Resource) (pulumi.Resource, error) {
	c, settings := b.spec.Plan, b.spec.Plan.Lifecycle
	nodes := b.describe(b.nodes)
	for i, n := range b.nodes {
		nodes[i].Installer = b.installerOf(n.Pool)
	}
	recovery := settings.RestoreSnapshot
	if settings.StartEmpty {
		recovery = "startEmpty"
	}
	rollout, err := steps.NewRollout(b.scope.Ctx, b.scope.Child("rollout"), steps.RolloutArgs{
		AuthorArgs:             b.author(),
		Access:                 b.access(),
		Nodes:                  nodes,
		TalosVersion:           c.Talos.String(),
		KubernetesVersion:      c.Kubernetes.String(),
		Installer:              b.installer(),
		Contents:               contentsOf(c),
		CloudControllerPending: c.CloudController,
		Disposal:               b.spec.blueprint.Disposal,
		WorkerBatchSize:        settings.WorkerBatchSize,
		MaxUnavailable:         settings.MaxUnavailable,
		BackupDirectory:        settings.Backup.Directory,
		Bucket:                 bucketAt(settings.Backup.URL, c, b.keys),
		Adopt:                  settings.Adopt,
		NodeTimeout:            desired.Duration(settings.NodeTimeout),
		DrainTimeout:           desired.Duration(settings.DrainTimeout),
		Trigger:                settings.Trigger,
		Recovery:               recovery,
		Facts:                  b.guard.facts,
		Rotations:              b.guard.Rotations,
	}, b.after(slices.Concat(after, machinesOf(b.nodes))...)...)
	if err != nil {
		return nil, err
	}
	return b.enrollServers(rollout)
}

func (b booted) checkEndpoint(after ...pulumi.Resource) (pulumi.Resource, error) {
	e := b.endpoint
	args := steps.EndpointCheckArgs{
		Access:         b.access(),
		Nodes:          b.identify(controlPlanes(b.nodes)),
		KubernetesURLs: append(pulumi.StringArray{e.AddressURL}, e.SpareURLs...),
		TalosHosts:     e.TalosExternal,
		Timeout:        desired.Duration(b.spec.Plan.Lifecycle.EndpointCheckTimeout),
		Revision:       b.guard.Revision,
		AllowLists:     []pulumi.StringArray{providers.StringArray(e.Spec.Access.Kubernetes), providers.StringArray(e.Spec.Access.Talos)},
	}
	if e.HasOwnName() {
		args.KubernetesURLs, args.PendingName = append(args.KubernetesURLs, e.ExternalURL), providers.StringOutput(e.Spec.DNSName)
	}
	return steps.NewEndpointCheck(b.scope.Ctx, b.scope.Child("endpoint-check"), args, b.after(after...)...)
}
