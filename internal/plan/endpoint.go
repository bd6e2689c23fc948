package plan

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// Kind is the way the APIs are made highly available.
type Kind string

// The endpoint kinds.
const (
	Octavia Kind = "octavia"
	NLB     Kind = "nlb"
	ELB     Kind = "elb"
	VIP     Kind = "vip"
	DNS     Kind = "dns"
)

// Balanced reports whether a load balancer serves both APIs.
func (k Kind) Balanced() bool { return k == Octavia || k == NLB || k == ELB }

// Via is the way the operator reaches the Talos API.
type Via string

// The ways to the Talos API.
const (
	// Handover lends the floating IP to the first control plane until it is bootstrapped.
	Handover Via = "handover"
	// LoadBalancer goes through the balancer from the start.
	LoadBalancer Via = "loadBalancer"
	// Direct goes to each control plane's own address. Kinds without a balancer always use it.
	Direct Via = "direct"
)

// Octavia's providers.
const (
	Amphora = "amphora"
	OVN     = "ovn"
)

// Endpoint is a checked API endpoint.
type Endpoint struct {
	Kind Kind
	// VIP is the internal address of kinds vip and octavia. On a cloud it may be left to the platform.
	VIP input.Value[netip.Addr]
	// DNSName is the endpoint of kind dns. For other kinds it is a name for the external side.
	DNSName   input.Value[string]
	ExtraSANs input.List[string]
	// Public says whether the platform gives the endpoint an address outside the node network.
	Public bool
	// KubernetesPort is the balancer's; control planes always listen on 6443.
	KubernetesPort int
	// OctaviaProvider is Amphora or OVN, for kind octavia.
	OctaviaProvider string
	BootstrapVia    Via
	Access          Access
}

// Access holds the user's allow-lists: masked, sorted and without repeats, unknown entries last.
// Both are filled for a public endpoint. On a private one, an empty list admits the node network alone.
// Backends add the node network to them.
type Access struct {
	Kubernetes input.List[netip.Prefix]
	Talos      input.List[netip.Prefix]
}
