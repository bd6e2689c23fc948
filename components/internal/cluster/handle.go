package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// handle returns the cluster's output of that name, which is known even in the first preview.
func (b booted) handle(kubeconfig pulumi.StringOutput, ids providers.IDs) pulumi.StringOutput {
	kubeconfig = b.atOwnAddress(kubeconfig)
	text := b.guard.URN().ApplyTWithContext(b.scope.Ctx.Context(), func(ctx context.Context, guard pulumi.URN) (pulumi.StringOutput, error) {
		outputs := &outputReader{ctx: ctx}
		handle := b.plannedHandle()
		handle.Guard, handle.Kubeconfig = string(guard), outputs.text(kubeconfig)
		for _, n := range controlPlanes(b.nodes) {
			handle.ControlPlanes = append(handle.ControlPlanes, plan.HandleNode{
				Addresses:       outputs.addresses(n.reserved.Address, n.reserved.IPv6Address),
				PublicAddresses: outputs.addresses(n.reserved.PublicAddress, n.reserved.PublicIPv6Address),
			})
		}
		if b.spec.Plan.Endpoint.Public {
			handle.PublicAddresses = outputs.addresses(b.endpoint.Addresses.External)
		}
		for _, n := range b.nodes {
			handle.PublicAddresses = append(handle.PublicAddresses, outputs.addresses(n.reserved.PublicAddress)...)
		}
		for _, groups := range ids.Firewalls {
			handle.Firewalls = append(handle.Firewalls, plan.HandleFirewall{
				Key: groups.Key, Region: outputs.text(groups.Region),
				Groups: map[plan.Role]input.Value[string]{
					plan.ControlPlane: outputs.text(groups.ControlPlanes), plan.Worker: outputs.text(groups.Workers),
				},
			})
		}
		if vip := ids.IngressVIP; vip != nil {
			handle.IngressVIP = &plan.ReservedVIP{Address: vip.Address, PortID: outputs.text(vip.PortID), ExternalNetwork: vip.ExternalNetwork}
		}
		encoded, err := json.Marshal(handle)
		text := pulumi.OutputWithDependencies(ctx, pulumi.String(encoded).ToStringOutput(), outputs.sources...)
		return text.(pulumi.StringOutput), cmp.Or(outputs.err, err)
	})
	return pulumi.ToSecret(text).(pulumi.StringOutput)
}

// plannedHandle fills in what needs no resource.
func (b booted) plannedHandle() plan.Handle {
	c := b.spec.Plan
	handle := plan.Handle{
		Format: plan.HandleFormat, Name: c.Name, Platform: c.Platform.Name, Tags: b.scope.Tags, Kubernetes: c.Kubernetes,
		Families: c.Network.Families(), NodeRanges: c.ControlPlaneRanges(), PodRanges: c.Network.Pods, EndpointVIP: c.Endpoint.VIP,
		BalancesServices: c.CloudController,
	}
	for _, pool := range c.Pools {
		for _, taint := range pool.Taints {
			if pool.Role == plan.ControlPlane && !slices.Contains(handle.Taints, taint) {
				handle.Taints = append(handle.Taints, taint)
			}
		}
	}
	if slices.ContainsFunc(c.Addons.Ingress.Pools, func(pool *plan.Pool) bool { return pool.Role == plan.ControlPlane }) {
		handle.AddonPorts = []int{plan.HTTPPort, plan.HTTPSPort}
	}
	for _, n := range c.Nodes {
		if n.Machine != nil {
			handle.Machines = append(handle.Machines, n.Machine.Address)
		}
	}
	return handle
}

// outputReader waits for outputs, and keeps where they came from and the first failure.
type outputReader struct {
	ctx     context.Context
	sources []pulumi.Resource
	err     error
}

func (r *outputReader) text(given pulumi.StringInput) input.Value[string] {
	value, sources, err := plugin.Await[string](r.ctx, providers.OrEmpty(given))
	r.sources, r.err = append(r.sources, sources...), cmp.Or(r.err, err)
	return value
}

// addresses leaves out those that a node lacks.
func (r *outputReader) addresses(inputs ...pulumi.StringInput) (list input.List[netip.Addr]) {
	for _, given := range inputs {
		text := r.text(given)
		if address, err := netip.ParseAddr(text.V); err == nil || text.Unknown {
			list = append(list, input.Derive(text, address))
		}
	}
	return list
}
