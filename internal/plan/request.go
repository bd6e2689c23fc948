package plan

import "github.com/hatalos/pulumi-hatalos/internal/leaf"

// Limits well above real use. Past them a request is refused before any work is done on it.
const (
	MaxNodes       = 2000
	MaxPools       = 100
	MaxListEntries = 200
	MaxPatchBytes  = 1 << 20
)

// Request is a cluster as the user typed it.
type Request struct {
	// ResourceName is the default cluster name.
	ResourceName      string
	ClusterName       string
	TalosVersion      string
	KubernetesVersion string
	ControlPlanes     []PoolRequest
	Workers           []PoolRequest
	NodeCIDRs         leaf.List[string]
	PodCIDRs          leaf.List[string]
	ServiceCIDRs      leaf.List[string]
	Endpoint          EndpointRequest
	Patches           leaf.List[string]
	Extensions        []string
	ImageFactory      string
	Addons            AddonsRequest
	Lifecycle         LifecycleRequest
}

// PoolRequest is a pool as the user typed it.
type PoolRequest struct {
	Name     string
	Count    int
	Retired  []string
	Size     leaf.Value[string]
	Image    leaf.Value[string]
	Region   string
	Zones    []string
	DiskGB   int
	Public   bool
	Tags     map[string]string
	Labels   map[string]string
	Taints   []string
	Patches  leaf.List[string]
	Machines []MachineRequest
}

// MachineRequest is a metal machine as the user typed it.
type MachineRequest struct {
	Address     leaf.Value[string]
	Hostname    string
	InstallDisk string
	MAC         string
	Link        string
}

// EndpointRequest is an endpoint and its allow-lists as the user typed them.
type EndpointRequest struct {
	Kind            string
	VIP             leaf.Value[string]
	DNSName         leaf.Value[string]
	ExtraSANs       leaf.List[string]
	Public          *bool
	KubernetesPort  int
	OctaviaProvider string
	BootstrapVia    string
	KubernetesCIDRs leaf.List[string]
	TalosCIDRs      leaf.List[string]
}

// LifecycleRequest holds the day-two settings as the user typed them.
type LifecycleRequest struct {
	BootstrapTimeout     string
	NodeTimeout          string
	DrainTimeout         string
	EndpointCheckTimeout string
	CredentialsValidity  string
	WorkerBatchSize      int
	Trigger              string
	BackupDirectory      string
	RestoreSnapshot      string
	StartEmpty           bool
}
