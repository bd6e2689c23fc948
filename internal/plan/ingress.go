package plan

import (
	"net/netip"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// IngressMode is the way that clients reach a control-plane ingress.
type IngressMode string

// The modes.
const (
	IngressVIP           IngressMode = "vip"
	IngressNodeAddresses IngressMode = "nodeAddresses"
	IngressExternal      IngressMode = "external"
)

// gossipPort is where MetalLB's speakers learn that one of them is gone.
const gossipPort = 7946

// ControlPlaneIngress is an ingress whose inputs have been checked, with every default filled in.
type ControlPlaneIngress struct {
	Cluster Handle
	// Mode is empty after a problem with it.
	Mode IngressMode
	// VIP is the address of mode vip, and Balancer the address or name of mode external.
	VIP      input.Value[netip.Addr]
	Balancer input.Value[string]
	// Public asks for a public address in front of the VIP: FloatingIP, or else a new one.
	Public     bool
	FloatingIP input.Value[netip.Addr]
	DNSName    input.Value[string]
	ExtraSANs  input.List[string]
	Allowed    input.List[netip.Prefix]
	// Port is the one that clients call, and HostPort the one at which their calls reach a control plane.
	Port, HostPort int
	ClassName      string
	// MetalLBNamespace is that of the user's own MetalLB. It is empty if the ingress installs one.
	MetalLBNamespace string
	TLS              IngressTLS
	Timeout          time.Duration
}

// Label is for the names that the cloud shows.
func (i *ControlPlaneIngress) Label() string { return i.Cluster.Name + "-ingress" }

// InstallsMetalLB reports whether the ingress brings its own.
func (i *ControlPlaneIngress) InstallsMetalLB() bool {
	return i.Mode == IngressVIP && i.MetalLBNamespace == ""
}

// ClientRule returns the flow from clients, with its name and source left open.
func (i *ControlPlaneIngress) ClientRule() Rule {
	return Rule{Description: "Control-plane ingress", To: ControlPlane, Protocol: TCP, FirstPort: i.HostPort, LastPort: i.HostPort}
}

// NodeRules returns the flows between nodes. Nodes may call the ingress, as kube-apiserver calls an OIDC issuer.
func (i *ControlPlaneIngress) NodeRules() []Rule {
	var rules []Rule
	for _, from := range Roles {
		rule := i.ClientRule()
		rule.Name, rule.From = "https-from-"+string(from), from
		rules = append(rules, rule)
	}
	if !i.InstallsMetalLB() {
		return rules
	}
	for _, protocol := range []Protocol{TCP, UDP} {
		rules = append(rules, Rule{
			Name: "metallb-" + string(protocol), Description: "MetalLB speakers",
			From: ControlPlane, To: ControlPlane, Protocol: protocol, FirstPort: gossipPort, LastPort: gossipPort,
		})
	}
	return rules
}

// Admitted returns every source that the controller answers: the allow-list, the nodes and the pods.
func (i *ControlPlaneIngress) Admitted() input.List[netip.Prefix] {
	var nodes input.List[netip.Prefix]
	if len(i.Cluster.Machines) == 0 {
		nodes = slices.Clone(i.Cluster.NodeRanges)
	}
	controlPlanes, _ := i.ControlPlaneAddresses()
	for _, address := range slices.Concat(i.Cluster.Machines, controlPlanes) {
		if !slices.ContainsFunc(nodes, func(prefix input.Value[netip.Prefix]) bool { return prefix.V.Contains(address.V) }) {
			nodes = append(nodes, input.Derive(address, netip.PrefixFrom(address.V, address.V.BitLen())))
		}
	}
	return slices.Concat(i.Allowed, nodes, i.Cluster.PodRanges)
}

// ControlPlaneAddresses returns those on the node network, and the public ones.
func (i *ControlPlaneIngress) ControlPlaneAddresses() (private, public input.List[netip.Addr]) {
	for _, node := range i.Cluster.ControlPlanes {
		private, public = append(private, node.Addresses...), append(public, node.PublicAddresses...)
	}
	return private, public
}
