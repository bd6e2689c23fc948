package components

import (
	"context"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// Endpoints are the addresses of a cluster's two APIs.
type Endpoints struct {
	// Kubernetes is the Kubernetes API.
	Kubernetes KubernetesEndpoint `pulumi:"kubernetes"`
	// Talos is the Talos API.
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
	// Name is that of its Kubernetes Node.
	Name string `pulumi:"name"`
	// Role is controlplane or worker.
	Role string `pulumi:"role"`
	// Pool is the name of its pool.
	Pool string `pulumi:"pool"`
	// Address is its own on the node network, and the one to give talosctl --nodes.
	Address string `pulumi:"address"`
	// PublicAddress is empty for a node without one.
	PublicAddress string `pulumi:"publicAddress"`
	// IPv6Address is its second on the node network of a dual-stack cluster on OpenStack.
	IPv6Address string `pulumi:"ipv6Address"`
	// PublicIPv6Address is that of its public port, in a dual-stack cluster with openstack.regions.
	PublicIPv6Address string `pulumi:"publicIpv6Address"`
	// Region is its pool's. It is empty for the provider's own.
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
