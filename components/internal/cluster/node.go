package cluster

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Node is a planned node with its addresses, and later its config and its server.
type Node struct {
	plan.Node
	Server   providers.Server
	reserved providers.Reservation
	config   pulumi.StringOutput
}

// Name is that of the node's Kubernetes Node.
func (n Node) Name() pulumi.StringOutput {
	if n.reserved.PlatformName != nil {
		return n.reserved.PlatformName.ToStringOutput()
	}
	return pulumi.String(n.Hostname).ToStringOutput()
}

// Addresses are a node's. Those that it lacks are empty.
type Addresses struct{ Own, Public, IPv6, PublicIPv6 string }

// Addresses returns those that the platform has reserved.
func (n Node) Addresses() pulumix.Output[Addresses] {
	r := n.reserved
	return pulumix.Apply4(r.Address.ToStringOutput(), providers.OrEmpty(r.PublicAddress), providers.OrEmpty(r.IPv6Address), providers.OrEmpty(r.PublicIPv6Address),
		func(own, public, ipv6, publicIPv6 string) Addresses { return Addresses{own, public, ipv6, publicIPv6} })
}

func controlPlanes(nodes []Node) []Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n.Pool.Role != plan.ControlPlane })
}

// controlPlanesByName keeps the one to bootstrap first, when pools are reordered after an interrupted run.
func controlPlanesByName(nodes []Node) []Node {
	return slices.SortedFunc(slices.Values(controlPlanes(nodes)), func(a, b Node) int { return strings.Compare(a.Key, b.Key) })
}

// machinesOf returns what must exist before the nodes are called.
func machinesOf(nodes []Node) (all []pulumi.Resource) {
	for _, n := range nodes {
		all = append(all, n.Server.Resources...)
	}
	return all
}
