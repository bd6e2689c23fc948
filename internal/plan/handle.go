package plan

import (
	"encoding/json"
	"net/netip"
	"slices"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// HandleFormat is raised when a reader of an older Handle would go wrong. A new field does not raise it.
const HandleFormat = 1

// Handle is what a cluster tells the components that build on it. An output is unknown as a whole or not at all, so
// this one marks its own unknown parts, and the first preview can check against the rest. Another stack may read it,
// which makes its JSON a stored format.
type Handle struct {
	Format int `json:"format"`
	// Name is the cluster's, and Platform its backend's. Both are empty while the whole handle is unknown.
	Name     string            `json:"name"`
	Platform string            `json:"platform"`
	Tags     map[string]string `json:"tags"`
	// Kubernetes is the cluster's version.
	Kubernetes semver.Version `json:"kubernetes"`
	// Guard is the URN of a resource that lives exactly as long as the cluster.
	Guard         string              `json:"guard"`
	Kubeconfig    input.Value[string] `json:"kubeconfig"`
	ControlPlanes []HandleNode        `json:"controlPlanes"`
	// Taints are those of the control planes' pools.
	Taints []Taint `json:"taints"`
	// BalancesServices says that a cloud controller gives a public load balancer to each Service without a class.
	BalancesServices bool `json:"balancesServices,omitempty"`
	// AddonPorts are the ports at which add-ons serve the public on the control planes.
	AddonPorts []int                    `json:"addonPorts"`
	Families   []Family                 `json:"families"`
	NodeRanges input.List[netip.Prefix] `json:"nodeRanges"`
	PodRanges  input.List[netip.Prefix] `json:"podRanges"`
	// Machines holds the addresses of all nodes on metal, where the node ranges hold other hosts too.
	Machines input.List[netip.Addr] `json:"machines"`
	// EndpointVIP is set if the user chose it.
	EndpointVIP input.Value[netip.Addr] `json:"endpointVip"`
	// PublicAddresses are those of the endpoint and the nodes.
	PublicAddresses input.List[netip.Addr] `json:"publicAddresses"`
	// Firewalls has an entry for each region of a cloud that has control planes.
	Firewalls  []HandleFirewall `json:"firewalls"`
	IngressVIP *ReservedVIP     `json:"ingressVip"`
}

// HandleNode is a control plane, with one address of each family that it has.
type HandleNode struct {
	Addresses       input.List[netip.Addr] `json:"addresses"`
	PublicAddresses input.List[netip.Addr] `json:"publicAddresses"`
}

// HandleFirewall holds the security groups of one region.
type HandleFirewall struct {
	// Key is part of resources' names. It is empty unless the cluster is laid out in regions.
	Key string `json:"key"`
	// Region is empty for the provider's own.
	Region input.Value[string]          `json:"region"`
	Groups map[Role]input.Value[string] `json:"groups"`
}

// ReservedVIP is an address that a cloud holds for a ControlPlaneIngress, and lets the control planes use.
type ReservedVIP struct {
	Address input.Value[netip.Addr] `json:"address"`
	PortID  input.Value[string]     `json:"portId"`
	// ExternalNetwork is the name of the cluster's, if it has one.
	ExternalNetwork input.Value[string] `json:"externalNetwork"`
}

// whole reports whether the parts are there that its readers take for granted.
func (h Handle) whole() bool {
	bare := slices.ContainsFunc(h.ControlPlanes, func(n HandleNode) bool { return len(n.Addresses) == 0 })
	return len(h.ControlPlanes) > 0 && !bare && (h.IngressVIP == nil || len(h.Firewalls) > 0)
}

// ParseHandle reads the input named cluster. Its problems hold nothing of the text, which has keys in it.
func ParseHandle(problems *problem.List, text input.Value[string]) Handle {
	var handle Handle
	switch {
	case text.Unknown:
	case json.Unmarshal([]byte(text.V), &handle) != nil || handle.Format == 0 || handle.Format == HandleFormat && !handle.whole():
		problems.Addf("cluster", "give the output named handle of a HATalosCluster, as in ${cluster.handle}")
	case handle.Format != HandleFormat:
		problems.Addf("cluster", "the handle comes from another version of this package; use the same version in both stacks")
	default:
		return handle
	}
	someNodes := []HandleNode{{Addresses: input.List[netip.Addr]{{Unknown: true}}}}
	return Handle{Kubeconfig: input.Value[string]{Unknown: true}, ControlPlanes: someNodes}
}
