package components

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bootstrap"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/endpointcheck"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// controlPlanesByName keeps the one to bootstrap first, when pools are reordered after an interrupted run.
func (b *builder) controlPlanesByName() []*node {
	return slices.SortedFunc(slices.Values(b.controlPlanes()), func(x, y *node) int { return strings.Compare(x.Key, y.Key) })
}

func (b *builder) serveEndpoint() error {
	var members []providers.Member
	for _, n := range b.controlPlanesByName() {
		members = append(members, providers.Member{
			Key: n.Key, Address: n.slot.Address.ToStringOutput(), MachineID: n.machine.ID, After: n.machine.Resources,
			PublicAddress: n.slot.PublicAddress, PublicIPv6Address: n.slot.PublicIPv6Address,
		})
	}
	serving, err := b.pair.serve(members)
	b.done = slices.Concat(b.done, serving, machinesOf(b.controlPlanes()))
	return err
}

func (b *builder) bootstrap() error {
	settings := b.plan.Lifecycle
	return b.step(steps.Bootstrap.Token, "bootstrap", properties(steps.BootstrapInputs{
		Request:    bootstrap.Request{Snapshot: settings.RestoreSnapshot, Timeout: desired.Duration(settings.BootstrapTimeout)},
		StartEmpty: settings.StartEmpty,
	}, pulumi.Map{
		"access":        b.access(),
		"controlPlanes": b.nodeInputs(b.controlPlanesByName(), true),
		"stack":         b.guard.Stack,
		"revision":      b.guard.Revision,
	}), &plainStep{})
}

func (b *builder) publishEndpoint() error {
	published, err := b.pair.publish(b.done)
	b.done = slices.Concat(b.done, published, machinesOf(b.nodes))
	return err
}

func (b *builder) rollOut() error {
	settings, disposal := b.plan.Lifecycle, desired.KeepData
	switch {
	case b.plan.Platform.CreatesMachines:
		disposal = desired.ShutDown
	case b.metal.ResetOnRemoval:
		disposal = desired.Reset
	}
	installer := desired.Installer{
		Repository:    machineconfig.InstallerRepository(b.plan),
		KeepSchematic: len(b.plan.Extensions) == 0 && b.hasOwnImage(),
	}
	recovery := settings.RestoreSnapshot
	if settings.StartEmpty {
		recovery = "startEmpty"
	}
	return b.step(steps.Rollout.Token, "rollout", properties(desired.Cluster{
		TalosVersion:           b.plan.Talos.String(),
		KubernetesVersion:      b.plan.Kubernetes.String(),
		CloudControllerPending: b.plan.CloudController,
		Disposal:               disposal,
		WorkerBatchSize:        settings.WorkerBatchSize,
		BackupDirectory:        settings.BackupDirectory,
		NodeTimeout:            desired.Duration(settings.NodeTimeout),
		DrainTimeout:           desired.Duration(settings.DrainTimeout),
		Trigger:                settings.Trigger,
		Recovery:               recovery,
	}, pulumi.Map{
		"access":    b.access(),
		"nodes":     b.nodeInputs(b.nodes, true),
		"installer": properties(installer, pulumi.Map{"schematic": b.schematic}),
		"stack":     b.guard.Stack,
		"revision":  b.guard.Revision,
		"facts":     b.facts,
	}), &plainStep{})
}

func (b *builder) hasOwnImage() bool {
	return b.plan.Platform.OwnImage || slices.ContainsFunc(b.plan.Pools, func(pool *plan.Pool) bool { return input.Given(pool.Image) })
}

func (b *builder) checkEndpoint() error {
	e := b.plan.Endpoint
	urls := append(pulumi.StringArray{b.pair.addressURL}, b.pair.spareURLs...)
	outputs := pulumi.Map{
		"access":     b.access(),
		"nodes":      b.nodeInputs(b.controlPlanes(), false),
		"talosHosts": b.pair.talosExternal,
		"revision":   b.guard.Revision,
		"allowLists": pulumi.Array{providers.StringArray(e.Access.Kubernetes), providers.StringArray(e.Access.Talos)},
	}
	if b.pair.hasOwnName() {
		urls = append(urls, b.pair.externalURL)
		outputs["pendingName"] = providers.StringOutput(e.DNSName)
	}
	outputs["kubernetesUrls"] = urls
	return b.step(steps.EndpointCheck.Token, "endpoint-check",
		properties(endpointcheck.Request{Timeout: desired.Duration(b.plan.Lifecycle.EndpointCheckTimeout)}, outputs), &plainStep{})
}

// issueCredentials waits for no node, so that a failed deployment leaves fresh ones in the state.
func (b *builder) issueCredentials() error {
	var credentials struct {
		pulumi.CustomResourceState
		Kubeconfig  pulumi.StringOutput `pulumi:"kubeconfig"`
		Talosconfig pulumi.StringOutput `pulumi:"talosconfig"`
	}
	outputs := pulumi.Map{
		"authorities":   b.authorities(),
		"kubernetesUrl": b.pair.externalURL,
		"talosHosts":    b.pair.talosExternal,
		"talosNode":     b.nodes[0].slot.Address,
	}
	if len(b.pair.memberURLs) > 0 {
		outputs["controlPlaneUrls"] = b.pair.memberURLs
	}
	serving := b.done
	b.done = nil
	err := b.step(steps.Credentials.Token, "credentials", properties(steps.CredentialsInputs{
		ClusterName: b.plan.Name,
		Validity:    desired.Duration(b.plan.Lifecycle.CredentialsValidity),
	}, outputs), &credentials)
	b.done = append(b.done, serving...)
	b.component.Kubeconfig, b.component.Talosconfig = credentials.Kubeconfig, credentials.Talosconfig
	return err
}

// releaseCredentials makes whatever uses them wait until the cluster works.
func (b *builder) releaseCredentials() error {
	b.component.Kubeconfig, b.component.Talosconfig = b.onceDone(b.component.Kubeconfig), b.onceDone(b.component.Talosconfig)
	return nil
}

// access is the operator's way in. It uses the platform's addresses, since the user's DNS name may not exist yet.
func (b *builder) access() pulumi.Map {
	e := b.plan.Endpoint
	outputs := pulumi.Map{
		"authorities":   b.authorities(),
		"talosHosts":    b.pair.talosExternal,
		"kubernetesUrl": b.pair.addressURL,
		"internalUrl":   b.pair.internalURL,
	}
	if len(b.pair.spareURLs) > 0 {
		outputs["spareUrls"] = b.pair.spareURLs
	}
	return properties(desired.Access{
		Kind:            e.Kind,
		Filtered:        len(e.Access.Kubernetes)+len(e.Access.Talos) > 0,
		Metal:           !b.plan.Platform.CreatesMachines,
		AtControlPlanes: b.pair.endpoint.Addresses().AtMembers,
	}, outputs)
}

func (b *builder) nodeInputs(nodes []*node, withConfig bool) pulumi.Array {
	inputs := make(pulumi.Array, len(nodes))
	for i, n := range nodes {
		known := desired.Node{Role: n.Pool.Role, Pool: n.Pool.Name}
		outputs := pulumi.Map{"name": n.name(), "address": n.slot.Address, "machineId": n.machine.ID}
		if region := b.plan.EndpointRegion(n.Pool); region != nil {
			outputs["internalUrl"] = b.pair.url(providers.StringOutput(region.VIP()))
		}
		if withConfig {
			known.Labels, known.Taints, outputs["config"] = n.Pool.Labels, n.Pool.Taints, n.config
			known.DiskNamed = n.Machine != nil && n.Machine.DiskNamed || b.diskPicked[n.Pool]
			if m := n.Machine; m != nil && m.MAC == "" && m.Link == "" && n.Pool.Role == plan.ControlPlane && b.plan.Endpoint.Kind == plan.VIP {
				outputs["floatingVip"] = providers.StringOutput(b.plan.Endpoint.VIP)
			}
		}
		inputs[i] = properties(known, outputs)
	}
	return inputs
}

func machinesOf(nodes []*node) []pulumi.Resource {
	var all []pulumi.Resource
	for _, n := range nodes {
		all = append(all, n.machine.Resources...)
	}
	return all
}
