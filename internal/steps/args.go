package steps

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// AccessArgs mirror [desired.Access].
type AccessArgs struct {
	Authorities     pulumi.Input       `json:"authorities"`
	TalosHosts      pulumi.StringArray `json:"talosHosts"`
	KubernetesURL   pulumi.StringInput `json:"kubernetesUrl"`
	InternalURL     pulumi.StringInput `json:"internalUrl"`
	Kind            plan.Kind          `json:"kind"`
	SpareURLs       pulumi.StringArray `json:"spareUrls,omitempty"`
	AtControlPlanes bool               `json:"atControlPlanes,omitempty"`
	Filtered        bool               `json:"filtered,omitempty"`
	Metal           bool               `json:"metal,omitempty"`
}

// NodeArgs mirror [desired.Node].
type NodeArgs struct {
	Name               pulumi.StringInput `json:"name"`
	Role               plan.Role          `json:"role"`
	Pool               string             `json:"pool"`
	Address            pulumi.StringInput `json:"address"`
	MaintenanceAddress pulumi.StringInput `json:"maintenanceAddress,omitempty"`
	Installer          *InstallerArgs     `json:"installer,omitempty"`
	InternalURL        pulumi.StringInput `json:"internalUrl,omitempty"`
	MachineID          pulumi.StringInput `json:"machineId,omitempty"`
	Config             pulumi.StringInput `json:"config,omitempty"`
	FloatingVIP        pulumi.StringInput `json:"floatingVip,omitempty"`
	DiskNamed          bool               `json:"diskNamed,omitempty"`
	DiskSelected       bool               `json:"diskSelected,omitempty"`
	Skipped            bool               `json:"skipped,omitempty"`
	Labels             map[string]string  `json:"labels,omitempty"`
	Taints             []plan.Taint       `json:"taints,omitempty"`
}

// AuthorArgs mirror [desired.Author].
type AuthorArgs struct {
	Stack    pulumi.StringInput `json:"stack"`
	Revision pulumi.IntInput    `json:"revision"`
}

// BucketArgs mirror [bucket.Bucket].
type BucketArgs struct {
	URL             pulumi.StringInput `json:"url"`
	AccessKeyID     pulumi.StringInput `json:"accessKeyId,omitempty"`
	SecretAccessKey pulumi.StringInput `json:"secretAccessKey,omitempty"`
	ClusterName     string             `json:"clusterName"`
	Password        pulumi.StringInput `json:"password"`
}
