// Package cluster describes a cluster to the code that talks to its nodes, and dials them.
//
// The JSON names here are those of the custom resources' state, a stored format.
package cluster

import (
	"cmp"
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Access is the operator's way to a cluster.
type Access struct {
	Authorities pki.Authorities `json:"authorities"`
	// TalosHosts lead to control planes, which proxy to the rest. One may be a balancer.
	TalosHosts []string `json:"talosHosts"`
	// KubernetesURL is the endpoint as the operator reaches it; InternalURL as the nodes do.
	KubernetesURL string    `json:"kubernetesUrl"`
	InternalURL   string    `json:"internalUrl"`
	Kind          plan.Kind `json:"kind"`
	// SpareURLs serve while KubernetesURL does not: those of the other control planes, or of other regions' VIPs.
	SpareURLs []string `json:"spareUrls,omitempty"`
	// AtControlPlanes says that the operator calls the control planes' own public addresses, and never a VIP.
	AtControlPlanes bool `json:"atControlPlanes,omitempty"`
	// Filtered says that an allow-list stands between the operator and the endpoint.
	Filtered bool `json:"filtered,omitempty"`
	// Metal says that every node is reached at its own address, and may be in maintenance mode.
	Metal bool `json:"metal,omitempty"`
}

// KubernetesURLs returns the operator's ways to the Kubernetes API, the usual one first.
func (a Access) KubernetesURLs() []string { return append([]string{a.KubernetesURL}, a.SpareURLs...) }

// InternalURLOf returns the endpoint as a node reaches it.
func (a Access) InternalURLOf(node Node) string { return cmp.Or(node.InternalURL, a.InternalURL) }

// Node is a machine that belongs in the cluster. Its address is its identity.
type Node struct {
	// Name is that of its Kubernetes Node.
	Name    string     `json:"name"`
	Role    plan.Role  `json:"role"`
	Pool    string     `json:"pool"`
	Address netip.Addr `json:"address"`
	// InternalURL is set where the endpoint differs from region to region.
	InternalURL string `json:"internalUrl,omitempty"`
	// MachineID changes when the platform makes the machine anew.
	MachineID string `json:"machineId,omitempty"`
	// Config is the whole machine config, a secret.
	Config string `json:"config,omitempty"`
	// FloatingVIP, if valid, is still to be added to Config, on the link that holds Address.
	FloatingVIP netip.Addr `json:"floatingVip,omitzero"`
	// DiskNamed says that the program or a patch chose the disk. If not, the machine is asked.
	DiskNamed bool `json:"diskNamed,omitempty"`
	// Labels and Taints are kept on the Node through Kubernetes, since a kubelet may not set them all.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []plan.Taint      `json:"taints,omitempty"`
}

// Reporter shows the user what a long step is doing.
type Reporter interface {
	// Status replaces the resource's status line.
	Status(message string)
	// Warn leaves a warning in the deployment's diagnostics.
	Warn(message string)
}
