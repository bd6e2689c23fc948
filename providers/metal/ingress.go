package metal

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Ingress has no firewall to open and no address to give.
type Ingress struct{}

// CheckIngress implements providers.IngressBackend.
func (Ingress) CheckIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) input.Value[netip.Addr] {
	if ingress.Mode != plan.IngressVIP {
		return ingress.VIP
	}
	checkVIP(&in.List, ingress.Cluster, ingress.VIP)
	if ingress.Public {
		in.Addf("public", "metal has no floating IPs; remove it and floatingIp, and list an address that you forward under extraSans")
	}
	return ingress.VIP
}

// OpenIngress implements providers.IngressBackend.
func (Ingress) OpenIngress(providers.Scope, *plan.ControlPlaneIngress) (providers.IngressOpening, error) {
	return providers.IngressOpening{}, nil
}

// checkVIP refuses a VIP that the control planes of a network without address management cannot share.
func checkVIP(problems *problem.List, cluster plan.Handle, vip input.Value[netip.Addr]) {
	switch {
	case len(cluster.NodeRanges) == 0:
		problems.Addf("mode", "a VIP cannot cross subnets, and the cluster does not say that its control planes share one; "+
			"set its network.nodeCidrs if they do, or else "+plan.OtherIngressModes)
	case !input.Given(vip) && !problems.Has("address"):
		problems.Addf("address", "mode vip requires it; give a free address on the control planes' network")
	case !vip.V.IsValid():
	case slices.Contains(cluster.Machines.Known(), vip.V):
		problems.Addf("address", "%s is a node's address; pick a free one, or use mode nodeAddresses to serve on the control planes' own", vip)
	case vip.V == cluster.EndpointVIP.V:
		problems.Addf("address", "%s is the cluster's endpoint.vip, which Talos moves by itself; pick a free address, or use mode nodeAddresses", vip)
	case !cluster.NodeRanges.Unknown() && !slices.ContainsFunc(cluster.NodeRanges.Known(), func(p netip.Prefix) bool { return p.Contains(vip.V) }):
		problems.Addf("address", "%s is outside the control planes' subnet %v, and a VIP cannot cross subnets; "+
			"pick an address inside it, or use mode external if a balancer holds this one", vip, cluster.NodeRanges)
	case !cluster.PodRanges.Unknown() && !slices.ContainsFunc(cluster.PodRanges.Known(), func(p netip.Prefix) bool { return p.Addr().Is4() == vip.V.Is4() }):
		problems.Addf("address", "%s is of a family that the cluster's pods and Services lack; pick an address of theirs", vip)
	default:
		plan.CheckHostAddress(problems, "address", vip, cluster.NodeRanges)
	}
}
