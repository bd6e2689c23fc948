package plan

import "github.com/hatalos/pulumi-hatalos/internal/input"

// Limits well above real use. Past them a request is refused before any work is done on it.
const (
	MaxNodes = 2000
	MaxPools = 100

	MaxPatchBytes = 1 << 20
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
	NodeCIDRs         input.List[string]
	PodCIDRs          input.List[string]
	ServiceCIDRs      input.List[string]
	Endpoint          EndpointRequest
	Rules             []RuleRequest
	Patches           input.List[string]
	Schematic         SchematicRequest
	ImageFactory      string
	Addons            AddonsRequest
	Lifecycle         LifecycleRequest
}

// PoolRequest is a pool as the user typed it.
type PoolRequest struct {
	Name      string
	Count     int
	Retired   []string
	Size      input.Value[string]
	Image     input.Value[string]
	Schematic SchematicRequest
	Arch      string
	Region    string
	Zones     []string
	DiskGB    int
	Public    bool
	Tags      map[string]string
	Labels    map[string]string
	Taints    []string
	Patches   input.List[string]
	Machines  []MachineRequest

	SecurityGroupIDs input.List[string]
	InstanceProfile  input.Value[string]
	Networks         input.List[string]
	DataDisks        []DataDisk
	// DiskSelector is for the machines that name no disk themselves.
	DiskSelector *DiskSelector
}

// MachineRequest is a metal machine as the user typed it.
type MachineRequest struct {
	Address            input.Value[string]
	MaintenanceAddress input.Value[string]
	Hostname           string
	InstallDisk        string
	DiskSelector       *DiskSelector
	Patches            input.List[string]
	MAC                string
	Link               string
}

// DiskSelector describes a disk, as the user typed it.
type DiskSelector struct{ Size, Model, Serial, Kind string }

// EndpointRequest is an endpoint and its allow-lists as the user typed them.
type EndpointRequest struct {
	Kind            string
	VIP             input.Value[string]
	DNSName         input.Value[string]
	ExtraSANs       input.List[string]
	Public          *bool
	KubernetesPort  int
	Driver          string
	BootstrapVia    string
	KubernetesCIDRs input.List[string]
	TalosCIDRs      input.List[string]
}

// LifecycleRequest holds the day-two settings as the user typed them.
type LifecycleRequest struct {
	BootstrapTimeout     string
	NodeTimeout          string
	DrainTimeout         string
	EndpointCheckTimeout string
	CredentialsValidity  string
	Credentials          []CredentialRequest
	WorkerBatchSize      int
	MaxUnavailable       string
	Skip                 []string
	Trigger              string
	Backup               BackupRequest
	RestoreSnapshot      string
	StartEmpty           bool
	Rotate               Rotate
	Adopt                bool
}
