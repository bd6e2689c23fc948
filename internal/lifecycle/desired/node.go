package desired

import (
	"cmp"
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Node is a machine that belongs in the cluster. Its address is its identity.
type Node struct {
	// Name is that of its Kubernetes Node.
	Name    string     `json:"name"`
	Role    plan.Role  `json:"role"`
	Pool    string     `json:"pool"`
	Address netip.Addr `json:"address"`
	// MaintenanceAddress, if valid, is where the machine waits for its first config.
	MaintenanceAddress netip.Addr `json:"maintenanceAddress,omitzero"`
	// Installer is set where the pool's differs from the cluster's.
	Installer *Installer `json:"installer,omitempty"`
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
	// DiskSelected says that the program describes the disk, and that only one may fit.
	DiskSelected bool `json:"diskSelected,omitempty"`
	// Skipped says that the node is left alone.
	Skipped bool `json:"skipped,omitempty"`
	// Labels and Taints are kept on the Node through Kubernetes, since a kubelet may not set them all.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []plan.Taint      `json:"taints,omitempty"`
}

// ControlPlane reports whether the node runs etcd and an API server.
func (n Node) ControlPlane() bool { return n.Role == plan.ControlPlane }

// String is the node's name, or its address while it has none.
func (n Node) String() string { return cmp.Or(n.Name, n.Address.String()) }
