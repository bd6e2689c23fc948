package components

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// handle returns the cluster's output of that name, which is known even in the first preview.
func (b *builder) handle(ids providers.IDs) pulumi.StringOutput {
	kubeconfig := b.addonsKubeconfig()
	text := b.guard.URN().ApplyTWithContext(b.scope.Ctx.Context(), func(ctx context.Context, guard pulumi.URN) (pulumi.StringOutput, error) {
		outputs := &outputReader{ctx: ctx}
		handle := b.plannedHandle()
		handle.Guard, handle.Kubeconfig = string(guard), outputs.text(kubeconfig)
		for _, n := range b.controlPlanes() {
			handle.ControlPlanes = append(handle.ControlPlanes, plan.HandleNode{
				Addresses:       outputs.addresses(n.slot.Address, n.slot.IPv6Address),
				PublicAddresses: outputs.addresses(n.slot.PublicAddress, n.slot.PublicIPv6Address),
			})
		}
		if b.plan.Endpoint.Public {
			handle.PublicAddresses = outputs.addresses(b.pair.endpoint.Addresses().External)
		}
		for _, n := range b.nodes {
			handle.PublicAddresses = append(handle.PublicAddresses, outputs.addresses(n.slot.PublicAddress)...)
		}
		for _, region := range b.controlPlaneRegions(ids) {
			handle.Firewalls = append(handle.Firewalls, plan.HandleFirewall{
				Key: region.Key, Region: outputs.text(region.Name),
				Groups: map[plan.Role]input.Value[string]{
					plan.ControlPlane: outputs.text(region.ControlPlaneSecurityGroup), plan.Worker: outputs.text(region.WorkerSecurityGroup),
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
func (b *builder) plannedHandle() plan.Handle {
	c := b.plan
	handle := plan.Handle{
		Format: plan.HandleFormat, Name: c.Name, Platform: c.Platform.Name, Tags: b.scope.Tags, Kubernetes: c.Kubernetes,
		Families: c.Network.Families(), NodeRanges: c.Network.Nodes, PodRanges: c.Network.Pods, EndpointVIP: c.Endpoint.VIP,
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

// controlPlaneRegions returns the ids of each place where control planes have a firewall.
func (b *builder) controlPlaneRegions(ids providers.IDs) []providers.RegionIDs {
	if len(ids.Regions) == 0 && ids.ControlPlaneSecurityGroup != nil {
		return []providers.RegionIDs{{ControlPlaneSecurityGroup: ids.ControlPlaneSecurityGroup, WorkerSecurityGroup: ids.WorkerSecurityGroup}}
	}
	return slices.DeleteFunc(slices.Clone(ids.Regions), func(region providers.RegionIDs) bool {
		return region.Key != "" && !slices.ContainsFunc(b.controlPlanes(), func(n *node) bool { return b.plan.RegionOf(n.Pool).Key == region.Key })
	})
}

// outputReader waits for outputs, and keeps where they came from and the first failure.
type outputReader struct {
	ctx     context.Context
	sources []pulumi.Resource
	err     error
}

func (r *outputReader) text(given pulumi.StringInput) input.Value[string] {
	result, err := internals.UnsafeAwaitOutput(r.ctx, orEmpty(given))
	r.sources, r.err = append(r.sources, result.Dependencies...), cmp.Or(r.err, err)
	text, _ := result.Value.(string) // an unknown value is nil
	return input.Value[string]{V: text, Unknown: !result.Known, Secret: result.Secret}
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

// guardOf returns a stand-in for the cluster's Guard, or nil if the cluster belongs to another stack.
func guardOf(ctx *pulumi.Context, handle plan.Handle) pulumi.Resource {
	urn := resource.URN(handle.Guard)
	if !urn.IsValid() || string(urn.Project()) != ctx.Project() || string(urn.Stack()) != ctx.Stack() {
		return nil
	}
	return &resourceAt{urn: pulumi.URN(urn)}
}

// resourceAt is a resource that another process may have registered. It serves only where an option wants a URN.
type resourceAt struct {
	pulumi.CustomResourceState
	urn pulumi.URN
}

func (r *resourceAt) URN() pulumi.URNOutput { return r.urn.ToURNOutput() }
