package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// HATalosClusterArgs are the inputs of a cluster.
type HATalosClusterArgs struct {
	// TalosVersion is the exact version that every node runs, such as v1.12.6. Raising it upgrades the nodes.
	TalosVersion string `pulumi:"talosVersion" schema:"required"`
	// KubernetesVersion is the exact version of Kubernetes, such as 1.34.3. Raising it upgrades the cluster.
	KubernetesVersion string `pulumi:"kubernetesVersion" schema:"required"`
	// ClusterName starts every host name. It defaults to the resource's name, and cannot change.
	ClusterName string `pulumi:"clusterName"`

	// OpenStack builds the cluster on OpenStack. Give exactly one platform.
	OpenStack *OpenStackArgs `pulumi:"openstack"`
	// AWS builds on Amazon EC2. Give exactly one platform.
	AWS *AWSArgs `pulumi:"aws"`
	// Metal builds on machines that wait in maintenance mode. Give exactly one platform.
	Metal *MetalArgs `pulumi:"metal"`

	// ControlPlanes are the pools that run etcd and the API servers: 3, 5 or 7 nodes in all, or 1 for a test.
	ControlPlanes []PoolArgs `pulumi:"controlPlanes" schema:"required"`
	// Workers are the pools that run workloads. Without any, the control planes run them.
	Workers []PoolArgs `pulumi:"workers"`
	// Network holds the address ranges.
	Network *NetworkArgs `pulumi:"network"`
	// Endpoint says how the two APIs are made highly available.
	Endpoint *EndpointArgs `pulumi:"endpoint"`
	// Access says who may connect to the two APIs. A public endpoint requires it.
	Access *AccessArgs `pulumi:"access"`
	// Addons are the switches for what runs beside Kubernetes.
	Addons *AddonsArgs `pulumi:"addons"`

	// ConfigPatches are Talos config patches for every node, as YAML or JSON text. They apply in order, before a pool's own.
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"secret"`
	// Secrets is the text of an existing secrets.yaml. Without it, new secrets are made and kept in the stack.
	// After a rotation of the authorities, give the bundle that the nodes now hold.
	Secrets pulumi.StringInput `pulumi:"secrets" schema:"secret"`
	// Extensions are Talos system extensions, such as siderolabs/iscsi-tools. Without any, a metal machine keeps
	// those that it booted with.
	Extensions []string `pulumi:"extensions"`
	// ImageFactoryURL is the Image Factory that serves images and installers. It defaults to https://factory.talos.dev.
	ImageFactoryURL string `pulumi:"imageFactoryUrl"`
	// Tags go on every cloud resource that takes them.
	Tags map[string]string `pulumi:"tags"`

	// DeletionProtection refuses to delete the secrets, the control planes and the addresses.
	DeletionProtection bool `pulumi:"deletionProtection"`
	// CredentialsValidity is how long the kubeconfig and the talosconfig last, such as 8h or 90d.
	// It defaults to 365d. A deployment in the last third renews them.
	CredentialsValidity string `pulumi:"credentialsValidity"`
	// Timeouts are the deadlines of the long steps.
	Timeouts *TimeoutsArgs `pulumi:"timeouts"`
	// Rollout says how changes reach the nodes.
	Rollout *RolloutPolicyArgs `pulumi:"rollout"`
	// Backup saves etcd before each risky step.
	Backup *BackupArgs `pulumi:"backup"`
	// Recovery starts etcd anew in a cluster that has lost it. It acts in the deployment that adds or changes it.
	Recovery *RecoveryArgs `pulumi:"recovery"`
}

// PoolArgs are a group of like machines.
type PoolArgs struct {
	// Name is part of each node's name. It defaults to cp or worker. On a cloud, a new name rolls the pool onto new machines.
	Name string `pulumi:"name"`
	// Count is how many machines a cloud creates, named <name>-1 and up.
	Count int `pulumi:"count"`
	// Retired names nodes to leave out on a cloud, such as cp-1. The next number takes each one's place.
	Retired []string `pulumi:"retired"`
	// Size is the flavor or instance type. A cloud requires it.
	Size pulumi.StringInput `pulumi:"size"`
	// Image is the id of an image or AMI for this pool, in place of the cluster's.
	Image pulumi.StringInput `pulumi:"image"`
	// Region is the one of openstack.regions that the pool is in. It is required if there are several.
	Region string `pulumi:"region"`
	// Zones are the availability zones over which the nodes are spread.
	Zones []string `pulumi:"zones"`
	// DiskGB is the size of the system disk on a cloud.
	DiskGB int `pulumi:"diskGb"`
	// Public gives each node a public IPv4 address on a cloud.
	Public bool `pulumi:"public"`
	// Tags go on the pool's machines, in addition to the cluster's.
	Tags map[string]string `pulumi:"tags"`
	// Machines are the pool's members on metal, in place of count and size.
	Machines []MachineArgs `pulumi:"machines"`
	// Labels go on each Kubernetes Node.
	Labels map[string]string `pulumi:"labels"`
	// Taints go on each Kubernetes Node, written as for kubectl: dedicated=gpu:NoSchedule.
	Taints []string `pulumi:"taints"`
	// ConfigPatches are Talos config patches for the pool's nodes, as YAML or JSON text.
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"secret"`
}

// MachineArgs are a machine that waits in maintenance mode.
type MachineArgs struct {
	// Address is where the machine answers, now and once it is installed.
	Address pulumi.StringInput `pulumi:"address" schema:"required"`
	// Hostname defaults to <clusterName>-<pool>-<address>, and cannot change.
	Hostname string `pulumi:"hostname"`
	// InstallDisk is the disk that Talos overwrites. Without it or a patch that picks one, that is the disk
	// from which Talos runs, or the machine's only disk. A machine with several is refused.
	InstallDisk string `pulumi:"installDisk"`
	// MAC picks the link that carries the VIP. The default is the link that has the machine's address.
	MAC string `pulumi:"mac"`
	// Link picks the link that carries the VIP by name, such as a bond that a patch creates.
	Link string `pulumi:"link"`
}

// NetworkArgs are a cluster's address ranges, with one entry for each family.
type NetworkArgs struct {
	// NodeCIDRs hold the nodes' addresses. A cloud has a default; a VIP on metal requires it.
	NodeCIDRs pulumi.StringArrayInput `pulumi:"nodeCidrs"`
	// PodCIDRs default to 10.244.0.0/16, and cannot change.
	PodCIDRs pulumi.StringArrayInput `pulumi:"podCidrs"`
	// ServiceCIDRs default to 10.96.0.0/12, and cannot change.
	ServiceCIDRs pulumi.StringArrayInput `pulumi:"serviceCidrs"`
}

// TimeoutsArgs are the deadlines of the long steps, each written like 90s or 15m.
type TimeoutsArgs struct {
	// Bootstrap is for the control planes to answer and etcd to start. It defaults to 15m.
	Bootstrap string `pulumi:"bootstrap"`
	// Node is for one node to join, or to be healthy after a change. It defaults to 15m.
	Node string `pulumi:"node"`
	// Drain is for one node's pods to be evicted. It defaults to 10m.
	Drain string `pulumi:"drain"`
	// EndpointCheck is for both APIs to answer at the endpoint. It defaults to 5m.
	EndpointCheck string `pulumi:"endpointCheck"`
	// Addons is for each of the two stages of add-ons to be ready. It defaults to 10m.
	Addons string `pulumi:"addons"`
}

// RolloutPolicyArgs say how changes reach the nodes. Control planes always go one at a time.
type RolloutPolicyArgs struct {
	// WorkerBatchSize is how many workers are drained and restarted together. It defaults to 1.
	WorkerBatchSize int `pulumi:"workerBatchSize"`
	// Trigger is any text. Changing it makes a deployment visit every node, and install a metal machine that was
	// wiped. Other drift takes a refresh.
	Trigger string `pulumi:"trigger"`
}

// BackupArgs say where etcd snapshots go.
type BackupArgs struct {
	// Directory is a folder on the machine that runs Pulumi, absolute or from the project's folder.
	Directory string `pulumi:"directory" schema:"required"`
}

// RecoveryArgs say what a cluster that has lost etcd starts from. Give one of the two.
type RecoveryArgs struct {
	// Snapshot is the path of an etcd snapshot, taken from a cluster with the same secrets.
	Snapshot string `pulumi:"snapshot"`
	// StartEmpty starts with no data at all.
	StartEmpty bool `pulumi:"startEmpty"`
}
