package firewall

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
)

// API is one of an endpoint's two APIs, and the way that callers reach it.
type API struct {
	// Name is part of resources' names.
	Name, Title, AccessPath string
	Port, MemberPort        int
	Allowed                 input.List[netip.Prefix]

	// Balanced means that the load balancer has a listener for it.
	Balanced bool
	// FilteredByListener means that every call from outside passes a listener that applies the allow-list. Otherwise
	// control planes see their callers' addresses, and their security group applies it.
	FilteredByListener bool
}

// APIsOf returns the Kubernetes API and then the Talos API.
func APIsOf(spec plan.Endpoint) []API {
	balanced := spec.Kind.Balanced
	amphora := balanced && spec.Driver != octavia.OVN
	return []API{
		{
			Name: "kubernetes", Title: "Kubernetes", AccessPath: "access.kubernetesCidrs",
			Port: spec.KubernetesPort, MemberPort: plan.KubernetesPort, Allowed: spec.Access.Kubernetes,
			Balanced: balanced, FilteredByListener: amphora,
		},
		{
			Name: "talos", Title: "Talos", AccessPath: "access.talosCidrs",
			Port: plan.TalosPort, MemberPort: plan.TalosPort, Allowed: spec.Access.Talos,
			Balanced:           balanced && spec.BootstrapVia != plan.Direct,
			FilteredByListener: amphora && spec.BootstrapVia == plan.LoadBalancer,
		},
	}
}

// RefuseIPv6 refuses the IPv6 entries of an API's allow-list, for a reason.
func RefuseIPv6(in *providers.Inputs, api API, why string) {
	for _, entry := range api.Allowed {
		if entry.V.Addr().Is6() {
			in.Addf(api.AccessPath, "%s is IPv6, and %s", entry, why)
		}
	}
}
