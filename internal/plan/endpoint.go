package plan

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// Via is the way the operator reaches the Talos API.
type Via string

// The ways to the Talos API.
const (
	// Handover lends the public address to the first control plane until it is bootstrapped.
	Handover Via = "handover"
	// LoadBalancer goes through the balancer from the start.
	LoadBalancer Via = "loadBalancer"
	// Direct goes to each control plane's own address. Kinds without a balancer always use it.
	Direct Via = "direct"
)

// Endpoint is a checked API endpoint.
type Endpoint struct {
	Kind Kind
	// VIP is the internal address of a kind that takes one. On a cloud it may be left to the platform.
	VIP input.Value[netip.Addr]
	// DNSName is the endpoint of kind dns. For other kinds it is a name for the external side.
	DNSName   input.Value[string]
	ExtraSANs input.List[string]
	// Public says whether the platform gives the endpoint an address outside the node network.
	Public bool
	// KubernetesPort is the balancer's; control planes always listen on 6443.
	KubernetesPort int
	// Driver is one of the platform's, for a balanced kind.
	Driver       string
	BootstrapVia Via
	Access       Access
}

// Access holds the user's allow-lists: masked, sorted and without repeats, unknown entries last.
// Both are filled for a public endpoint. On a private one, an empty list admits the node network alone.
// Backends add the node network to them.
type Access struct {
	Kubernetes input.List[netip.Prefix]
	Talos      input.List[netip.Prefix]
}

// OnlyIPv6 reports whether an allow-list admits callers, and none by IPv4.
func OnlyIPv6(allowed input.List[netip.Prefix]) bool {
	return len(allowed) > 0 && !slices.ContainsFunc(allowed, func(entry input.Value[netip.Prefix]) bool { return !entry.V.Addr().Is6() })
}
