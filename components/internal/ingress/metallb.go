package ingress

import (
	"cmp"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// metalLBChart is the chart that announces the VIP.
var metalLBChart = chart.Source{Repository: "https://metallb.github.io/metallb", Name: "metallb", Version: "0.16.1"}

// balancerClass keeps MetalLB from other Services, and a cloud controller from this one.
const balancerClass = plan.LabelPrefix + Name

// metalLBValues returns those of a MetalLB for layer 2 alone, on the control planes.
func metalLBValues(i *plan.ControlPlaneIngress) chart.Values {
	return chart.Values{
		"loadBalancerClass": balancerClass,
		"controller":        onControlPlanes(i),
		// Talos labels control planes exclude-from-external-load-balancers, and speakers are silent on such nodes.
		"speaker": chart.Merge(onControlPlanes(i), chart.Values{"ignoreExcludeLB": true, "frr": chart.Values{"enabled": false}}),
		"frrk8s":  chart.Values{"enabled": false},
		// The webhook lives in the one controller pod, whose loss must not block a change of address.
		"crds": chart.Values{"validationFailurePolicy": "Ignore"},
	}
}

// addressPool returns a pool of the VIP alone, which no Service gets by chance or from another namespace.
func addressPool(i *plan.ControlPlaneIngress, vip pulumi.StringInput) kubernetes.Object {
	single := vip.ToStringOutput().ApplyT(func(text string) (string, error) {
		address, err := netip.ParseAddr(text)
		return netip.PrefixFrom(address, address.BitLen()).String(), err
	})
	return metalLBObject(i, "IPAddressPool", map[string]any{
		"addresses": []any{single}, "autoAssign": false, "serviceAllocation": map[string]any{"namespaces": []any{Name}},
	})
}

// advertisement returns what has the control planes answer for the pool's address.
func advertisement(i *plan.ControlPlaneIngress) kubernetes.Object {
	return metalLBObject(i, "L2Advertisement", map[string]any{
		"ipAddressPools": []any{Name},
		"nodeSelectors": []any{map[string]any{"matchExpressions": []any{
			map[string]any{"key": constants.LabelNodeRoleControlPlane, "operator": "Exists"},
		}}},
	})
}

func metalLBObject(i *plan.ControlPlaneIngress, kind string, spec map[string]any) kubernetes.Object {
	return kubernetes.Object{
		APIVersion: "metallb.io/v1beta1", Kind: kind, Namespace: cmp.Or(i.MetalLBNamespace, Name), Name: Name,
		Fields: map[string]any{"spec": spec},
	}
}
