package components

import (
	"context"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/components/internal/cluster"
	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"
)

// Endpoints are the addresses of a cluster's two APIs.
type Endpoints struct {
	// Kubernetes holds the URLs of the Kubernetes API.
	Kubernetes KubernetesEndpoint `pulumi:"kubernetes"`
	// Talos holds the hosts of the Talos API.
	Talos TalosEndpoint `pulumi:"talos"`
}

// KubernetesEndpoint holds the URLs of the Kubernetes API.
type KubernetesEndpoint struct {
	// Internal is the URL that nodes use. With openstack.regions it is that of the first region with a VIP.
	Internal string `pulumi:"internal"`
	// External is the URL that people use.
	External string `pulumi:"external"`
}

// TalosEndpoint holds the hosts of the Talos API, on port 50000: a balancer, or each control plane.
type TalosEndpoint struct {
	// Internal are the hosts on the node network.
	Internal []string `pulumi:"internal"`
	// External are the hosts that people use.
	External []string `pulumi:"external"`
}

// Node is a machine of a cluster.
type Node struct {
	// Name is the name of its Kubernetes Node.
	Name string `pulumi:"name"`
	// Role is controlplane or worker.
	Role string `pulumi:"role"`
	// Pool is the name of its pool.
	Pool string `pulumi:"pool"`
	// Address is its address on the node network. Give it to talosctl --nodes.
	Address string `pulumi:"address"`
	// PublicAddress is its public IPv4 address, or empty if it has none.
	PublicAddress string `pulumi:"publicAddress"`
	// IPv6Address is its IPv6 address on the node network, in a dual-stack cluster on OpenStack.
	IPv6Address string `pulumi:"ipv6Address"`
	// PublicIPv6Address is its public IPv6 address, in a dual-stack cluster with openstack.regions.
	PublicIPv6Address string `pulumi:"publicIpv6Address"`
	// Region is the region of its pool. It is empty if the node is in the provider's own region.
	Region string `pulumi:"region"`
	// MachineID is the id of its server or instance. It is empty on metal.
	MachineID string `pulumi:"machineId"`
}

// EndpointsOutput is an output of Endpoints.
type EndpointsOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (EndpointsOutput) ElementType() reflect.Type { return reflect.TypeFor[Endpoints]() }

// ToOutput implements pulumix.Input.
func (o EndpointsOutput) ToOutput(context.Context) pulumix.Output[Endpoints] {
	return pulumix.Output[Endpoints]{OutputState: o.OutputState}
}

// KubernetesInternal returns the URL that nodes use.
func (o EndpointsOutput) KubernetesInternal() pulumi.StringOutput {
	return o.ApplyT(func(e Endpoints) string { return e.Kubernetes.Internal }).(pulumi.StringOutput)
}

// KubernetesExternal returns the URL that people use.
func (o EndpointsOutput) KubernetesExternal() pulumi.StringOutput {
	return o.ApplyT(func(e Endpoints) string { return e.Kubernetes.External }).(pulumi.StringOutput)
}

// TalosInternal returns the Talos API's hosts on the node network.
func (o EndpointsOutput) TalosInternal() pulumi.StringArrayOutput {
	return o.ApplyT(func(e Endpoints) []string { return e.Talos.Internal }).(pulumi.StringArrayOutput)
}

// TalosExternal returns the Talos API's hosts that people use.
func (o EndpointsOutput) TalosExternal() pulumi.StringArrayOutput {
	return o.ApplyT(func(e Endpoints) []string { return e.Talos.External }).(pulumi.StringArrayOutput)
}

// NodeArrayOutput is an output of a list of Node.
type NodeArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (NodeArrayOutput) ElementType() reflect.Type { return reflect.TypeFor[[]Node]() }

// ToOutput implements pulumix.Input.
func (o NodeArrayOutput) ToOutput(context.Context) pulumix.Output[[]Node] {
	return pulumix.Output[[]Node]{OutputState: o.OutputState}
}

func init() {
	pulumi.RegisterOutputType(EndpointsOutput{})
	pulumi.RegisterOutputType(NodeArrayOutput{})
}

func describeEndpoints(e endpoint.Served) EndpointsOutput {
	return pulumix.Cast[EndpointsOutput](pulumix.Apply4(e.InternalURL, e.ExternalURL, e.TalosInternal.ToStringArrayOutput(), e.TalosExternal.ToStringArrayOutput(),
		func(internal, external string, talosInternal, talosExternal []string) Endpoints {
			return Endpoints{
				Kubernetes: KubernetesEndpoint{Internal: internal, External: external},
				Talos:      TalosEndpoint{Internal: talosInternal, External: talosExternal},
			}
		}))
}

func describeNodes(nodes []cluster.Node) NodeArrayOutput {
	described := make(pulumix.Array[Node], len(nodes))
	for i, n := range nodes {
		described[i] = pulumix.Apply3(n.Addresses(), n.Name(), n.Server.ID, func(held cluster.Addresses, name, id string) Node {
			return Node{
				Name: name, Role: string(n.Pool.Role), Pool: n.Pool.Name, Region: n.Pool.Region, MachineID: id,
				Address: held.Own, PublicAddress: held.Public, IPv6Address: held.IPv6, PublicIPv6Address: held.PublicIPv6,
			}
		})
	}
	return pulumix.Cast[NodeArrayOutput](described)
}
