package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/input"
)

// Ports on which every control plane listens.
const (
	KubernetesPort = 6443
	TalosPort      = 50000
)

// Cluster is a checked cluster, with every default filled in.
type Cluster struct {
	// Name is a DNS label.
	Name       string
	Platform   Platform
	Talos      semver.Version
	Kubernetes semver.Version
	// Pools and Nodes have the control planes first.
	Pools []*Pool
	Nodes []Node

	Network  Network
	Endpoint Endpoint
	// Openings are those of access.rules.
	Openings []Opening
	Patches  []Patch
	// Schematic is the build of Talos for the pools that name none of their own.
	Schematic Schematic
	// ImageFactory is the factory's URL, without a trailing slash.
	ImageFactory    string
	CloudController bool
	Addons          Addons
	Lifecycle       Lifecycle
}

// ControlPlanes returns the nodes that run etcd.
func (c *Cluster) ControlPlanes() []Node {
	n := 0
	for n < len(c.Nodes) && c.Nodes[n].Pool.Role == ControlPlane {
		n++
	}
	return c.Nodes[:n]
}

// NodesOf returns the nodes of a pool.
func (c *Cluster) NodesOf(pool *Pool) []Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(node Node) bool { return node.Pool != pool })
}

// Unknown reports whether an input that goes into the nodes' configs is still unknown.
func (c *Cluster) Unknown() bool {
	unknownPatch := func(patch Patch) bool { return patch.Text.Unknown }
	return c.Network.Nodes.Unknown() || c.Network.Pods.Unknown() || c.Network.Services.Unknown() ||
		c.Endpoint.VIP.Unknown || c.Endpoint.DNSName.Unknown || c.Endpoint.ExtraSANs.Unknown() ||
		slices.ContainsFunc(c.Patches, unknownPatch) ||
		slices.ContainsFunc(c.Pools, func(pool *Pool) bool {
			return pool.Schematic.Unknown || slices.ContainsFunc(pool.Patches, unknownPatch)
		}) ||
		slices.ContainsFunc(c.Nodes, func(node Node) bool {
			m := node.Machine
			return m != nil && (m.Address.Unknown || m.MaintenanceAddress.Unknown || slices.ContainsFunc(m.Patches, unknownPatch))
		})
}

// Role is a node's job in the cluster.
type Role string

// The roles, spelt as Talos spells them.
const (
	ControlPlane Role = "controlplane"
	Worker       Role = "worker"
)

// Roles lists them all.
var Roles = []Role{ControlPlane, Worker}

// MinMemoryMiB is what Talos needs in the role.
func (r Role) MinMemoryMiB() int {
	if r == ControlPlane {
		return 2048
	}
	return 1024
}

// Pool is a group of like machines.
type Pool struct {
	// Path is the pool's property path, such as workers[1].
	Path string
	Name string
	Role Role
	Size input.Value[string]
	// Image overrides the platform's image for this pool.
	Image input.Value[string]
	// Schematic is the cluster's, with what the pool adds. OwnSchematic says that it adds something.
	Schematic    Schematic
	OwnSchematic bool
	Arch         Arch
	// Region is empty for the provider's own.
	Region string
	// Placement is nil where the platform sets up the nodes' links itself.
	Placement *Placement
	// Zones is empty when the platform may choose.
	Zones []string
	// DiskGB is zero for the platform's default.
	DiskGB int
	Public bool
	// SecurityGroupIDs and InstanceProfile are the user's own.
	SecurityGroupIDs input.List[string]
	InstanceProfile  input.Value[string]
	// Networks are further ones, on each of which a node has a port.
	Networks  input.List[string]
	DataDisks []DataDisk
	// Tags adds to the cluster's tags.
	Tags    map[string]string
	Labels  map[string]string
	Taints  []Taint
	Patches []Patch
}

// NamedPath is a property path that holds when the pools are reordered.
func (p *Pool) NamedPath() string {
	list, _, _ := strings.Cut(p.Path, "[")
	return fmt.Sprintf("%s[name=%s]", list, p.Name)
}

// Node is one machine.
type Node struct {
	Pool *Pool
	// Number counts from one within the pool, and never changes. Spread nodes over zones by it.
	Number int
	// Key, such as cp-1, names the node's resources.
	Key string
	// Hostname, such as prod-cp-1, is also the name of its etcd member and Kubernetes Node.
	Hostname string
	// Machine is set on metal only.
	Machine *Machine
}

// OwnPatches returns those of the node's machine.
func (n Node) OwnPatches() []Patch {
	if n.Machine == nil {
		return nil
	}
	return n.Machine.Patches
}

// Zone picks the node's zone from its pool's zones, or else from the given ones. It may be empty.
func (n Node) Zone(fallback []string) string {
	zones := n.Pool.Zones
	if len(zones) == 0 {
		zones = fallback
	}
	if len(zones) == 0 {
		return ""
	}
	return zones[(n.Number-1)%len(zones)]
}

// Machine is a metal machine that waits in maintenance mode.
type Machine struct {
	Path    string
	Address input.Value[netip.Addr]
	// MaintenanceAddress is where it waits for its first config, if that is not Address.
	MaintenanceAddress input.Value[netip.Addr]
	InstallDisk        string
	// DiskSelector, if there is one, takes the place of InstallDisk.
	DiskSelector *v1alpha1.InstallDiskSelector
	// DiskNamed says that the program gave one of the two. Otherwise InstallDisk only stands in.
	DiskNamed bool
	Patches   []Patch
	// MAC or Link, if given, picks the link that carries the VIP.
	MAC  string
	Link string
}

// Taint is a Kubernetes node taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Patch is one Talos config patch, as the user wrote it.
type Patch struct {
	Path string
	Text input.Value[string]
}

// Network holds the cluster's ranges, with the primary family first. Only metal nodes have several of one family.
type Network struct {
	// Nodes is empty only on metal without a VIP.
	Nodes    input.List[netip.Prefix]
	Pods     input.List[netip.Prefix]
	Services input.List[netip.Prefix]

	families []Family
}

// Lifecycle says how changes reach a live cluster.
type Lifecycle struct {
	BootstrapTimeout     time.Duration
	NodeTimeout          time.Duration
	DrainTimeout         time.Duration
	EndpointCheckTimeout time.Duration
	CredentialsValidity  time.Duration
	Credentials          []Credential
	WorkerBatchSize      int
	// MaxUnavailable is zero for the default.
	MaxUnavailable int
	// Skipped has the keys of the workers to leave alone.
	Skipped map[string]bool
	Trigger string
	Backup  Backup
	// RestoreSnapshot is as it was typed. RestoreFrom is given unless that is a local path.
	RestoreSnapshot string
	RestoreFrom     input.Value[string]
	StartEmpty      bool
	Rotate          Rotate
	Adopt           bool
}

// Rotate has the texts whose change rotates an authority. Its JSON is a stored format.
type Rotate struct {
	Kubernetes string `json:"kubernetes"`
	Talos      string `json:"talos"`
}

// DefaultInstallDisk stands in a config until the machine has been asked for its disks.
const DefaultInstallDisk = "/dev/sda"
