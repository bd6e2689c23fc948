package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// HATalosClusterArgs are the inputs of a cluster.
type HATalosClusterArgs struct {
	// TalosVersion is the exact version that every node runs, such as v1.12.6. Raising it upgrades the nodes.
	TalosVersion string `pulumi:"talosVersion" schema:"required"`
	// KubernetesVersion is the exact version of Kubernetes, such as 1.34.3. Raising it upgrades the cluster.
	KubernetesVersion string `pulumi:"kubernetesVersion" schema:"required"`
	// ClusterName is the name of the cluster, and the start of every node's host name. It defaults to the resource's name,
	// and cannot change.
	ClusterName string `pulumi:"clusterName"`

	// OpenStack builds the cluster on OpenStack. Give exactly one of openstack, aws and metal.
	OpenStack *OpenStackArgs `pulumi:"openstack"`
	// AWS builds the cluster on Amazon EC2. Give exactly one of openstack, aws and metal.
	AWS *AWSArgs `pulumi:"aws"`
	// Metal builds the cluster on machines of your own, which have booted Talos and wait for a config. Give exactly one of
	// openstack, aws and metal.
	Metal *MetalArgs `pulumi:"metal"`

	// ControlPlanes are the pools that run etcd and the API servers: 3, 5 or 7 nodes in all, or 1 for a test.
	ControlPlanes []PoolArgs `pulumi:"controlPlanes" schema:"required"`
	// Workers are the pools that run workloads. Without any, the control planes run them.
	Workers []PoolArgs `pulumi:"workers"`
	// Network holds the address ranges of nodes, pods and services.
	Network *NetworkArgs `pulumi:"network"`
	// Endpoint says how the Kubernetes and Talos APIs are made highly available.
	Endpoint *EndpointArgs `pulumi:"endpoint"`
	// Access says who may connect to the Kubernetes and Talos APIs. A public endpoint requires it.
	Access *AccessArgs `pulumi:"access"`
	// Addons are the add-ons that the package installs into the cluster. Each is off by default.
	Addons *AddonsArgs `pulumi:"addons"`

	// ConfigPatches are Talos config patches for every node, as YAML or JSON text. They apply in order, before a pool's own.
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"secret,documents"`
	// Secrets is the text of an existing secrets.yaml. Without it, new secrets are made and kept in the stack.
	// After a rotation of the authorities, give the bundle that the nodes now hold.
	Secrets pulumi.StringInput `pulumi:"secrets" schema:"secret"`
	// Extensions are Talos system extensions, such as siderolabs/iscsi-tools. Without any, a metal machine keeps
	// those that it booted with.
	Extensions []string `pulumi:"extensions"`
	// KernelArgs are further arguments for the kernel, such as console=ttyS0. Changing them upgrades the nodes.
	KernelArgs []string `pulumi:"kernelArgs"`
	// Overlay adapts Talos to a single-board computer, such as a Raspberry Pi.
	Overlay *OverlayArgs `pulumi:"overlay"`
	// SecureBoot installs the build of Talos that is signed for UEFI Secure Boot. A machine that has booted with Secure
	// Boot gets that build without being asked.
	SecureBoot *bool `pulumi:"secureBoot"`
	// Schematic is an Image Factory's id for a build of Talos, or the YAML of a schematic. The inputs extensions,
	// kernelArgs and overlay add to the YAML, and cannot add to an id.
	Schematic pulumi.StringInput `pulumi:"schematic"`
	// ImageFactoryURL is the Image Factory that serves images and installers. It defaults to https://factory.talos.dev.
	ImageFactoryURL string `pulumi:"imageFactoryUrl"`
	// Tags are key-value pairs that are put on every cloud resource that can be tagged.
	Tags map[string]string `pulumi:"tags"`

	// DeletionProtection makes Pulumi refuse to delete the secrets, the control planes and the endpoint's addresses.
	DeletionProtection bool `pulumi:"deletionProtection"`
	// CredentialsValidity is how long the kubeconfig and the talosconfig last, such as 8h or 90d. It defaults to 365d. A
	// deployment renews them once two thirds of that time have passed.
	CredentialsValidity string `pulumi:"credentialsValidity"`
	// Credentials are further kubeconfigs and talosconfigs, for people and programs. They appear in the outputs kubeconfigs
	// and talosconfigs.
	Credentials []CredentialArgs `pulumi:"credentials"`
	// Rotate replaces the authority of the Kubernetes API or of the Talos API, which revokes all of that API's credentials.
	Rotate *RotateArgs `pulumi:"rotate"`
	// Adopt lets the package take over nodes that something else has configured. It needs metal and secrets.
	Adopt bool `pulumi:"adopt"`
	// Timeouts are the deadlines of the long steps.
	Timeouts *TimeoutsArgs `pulumi:"timeouts"`
	// Rollout says how changes reach the nodes.
	Rollout *RolloutPolicyArgs `pulumi:"rollout"`
	// Backup saves snapshots of etcd before each risky step, such as an upgrade, and on a schedule.
	Backup *BackupArgs `pulumi:"backup"`
	// Recovery starts etcd anew in a cluster that has lost it. It acts in the deployment that adds or changes it.
	Recovery *RecoveryArgs `pulumi:"recovery"`
}

// PoolArgs are a group of machines with the same role and settings.
type PoolArgs struct {
	// Name is part of each node's name. It defaults to cp or worker. On a cloud, a new name rolls the pool onto new machines.
	Name string `pulumi:"name"`
	// Count is how many machines to create on a cloud. They are named <name>-1, <name>-2 and so on.
	Count int `pulumi:"count"`
	// Retired lists the nodes of a cloud pool to replace, such as cp-1. For each one, a new node with the next free number
	// joins, and then the old one leaves.
	Retired []string `pulumi:"retired"`
	// Size is the flavor or instance type. A cloud requires it. A new one rebuilds the machines, one at a time.
	Size pulumi.StringInput `pulumi:"size"`
	// Image is the id of an image or AMI for this pool, in place of the cluster's.
	Image pulumi.StringInput `pulumi:"image"`
	// Arch is the architecture of the image that a pool on OpenStack gets: amd64, which is the default, or arm64.
	Arch string `pulumi:"arch"`
	// Extensions are Talos system extensions for this pool, in addition to the cluster's.
	Extensions []string `pulumi:"extensions"`
	// KernelArgs are arguments for the kernel of this pool's nodes, after the cluster's.
	KernelArgs []string `pulumi:"kernelArgs"`
	// Overlay adapts Talos to this pool's single-board computers, in place of the cluster's overlay.
	Overlay *OverlayArgs `pulumi:"overlay"`
	// SecureBoot says whether this pool gets the build for UEFI Secure Boot. It defaults to the cluster's setting.
	SecureBoot *bool `pulumi:"secureBoot"`
	// Schematic is the YAML of a schematic, which adds to the cluster's, or an Image Factory's id, which takes its place.
	Schematic pulumi.StringInput `pulumi:"schematic"`
	// Region is the region that the pool is in, from openstack.regions. It is required if there are several.
	Region string `pulumi:"region"`
	// Zones are the availability zones over which the nodes are spread. A node whose zone changes is rebuilt there.
	Zones []string `pulumi:"zones"`
	// DiskGB is the size of the system disk on a cloud. A new one rebuilds the machines, one at a time.
	DiskGB int `pulumi:"diskGb"`
	// Public gives each node a public IPv4 address on a cloud.
	Public bool `pulumi:"public"`
	// Tags are key-value pairs for the pool's machines, in addition to the cluster's tags.
	Tags map[string]string `pulumi:"tags"`
	// DataDisks are further volumes for each of the pool's machines on a cloud.
	DataDisks []DataDiskArgs `pulumi:"dataDisks"`
	// Networks are the names or ids of further networks on OpenStack, such as one for storage. Each machine gets a port on
	// each. A new list rebuilds the machines, one at a time.
	Networks pulumi.StringArrayInput `pulumi:"networks"`
	// SecurityGroupIDs are security groups of your own on a cloud, which the pool's machines get in addition to the cluster's.
	SecurityGroupIDs pulumi.StringArrayInput `pulumi:"securityGroupIds"`
	// InstanceProfile is the name or ARN of an instance profile of your own on AWS, in place of the cluster's.
	InstanceProfile pulumi.StringInput `pulumi:"instanceProfile"`
	// Machines are the pool's members on metal, in place of count and size.
	Machines []MachineArgs `pulumi:"machines"`
	// InstallDiskSelector describes the disk that Talos overwrites, for the machines that name none themselves.
	InstallDiskSelector *DiskSelectorArgs `pulumi:"installDiskSelector"`
	// Labels are the labels of each of the pool's Kubernetes Nodes.
	Labels map[string]string `pulumi:"labels"`
	// Taints are the taints of each of the pool's Kubernetes Nodes, written as for kubectl: dedicated=gpu:NoSchedule.
	Taints []string `pulumi:"taints"`
	// ConfigPatches are Talos config patches for the pool's nodes, as YAML or JSON text.
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"secret,documents"`
}

// DataDiskArgs are a volume that stays with its node when the node's machine is rebuilt.
type DataDiskArgs struct {
	// Name tells the disk from the pool's others, and defaults to data. A new name makes a new volume.
	Name string `pulumi:"name"`
	// SizeGB is the size of the volume. It can grow, and cannot shrink.
	SizeGB int `pulumi:"sizeGb" schema:"required"`
	// Type is the volume type. It defaults to gp3 on AWS. On OpenStack it defaults to the cloud's, and applies to new volumes only.
	Type string `pulumi:"type"`
	// DeleteWithNode deletes the volume when its node or this entry leaves the program, and in a destroy. Without it the
	// volume stays in the cloud until you delete it.
	DeleteWithNode bool `pulumi:"deleteWithNode"`
}

// MachineArgs are a machine of your own, which has booted Talos and waits for a config.
type MachineArgs struct {
	// Address is where the machine answers once it is installed. Without a maintenanceAddress, it waits there too.
	Address pulumi.StringInput `pulumi:"address" schema:"required"`
	// MaintenanceAddress is where the machine waits for its first config, such as an address from DHCP. A patch must
	// then give the machine its address.
	MaintenanceAddress pulumi.StringInput `pulumi:"maintenanceAddress"`
	// Hostname is the machine's host name, and the name of its Kubernetes Node. It defaults to
	// <clusterName>-<pool>-<address>, and cannot change.
	Hostname string `pulumi:"hostname"`
	// InstallDisk is the disk that Talos overwrites. Without it or a patch that picks one, that is the disk
	// from which Talos runs, or the machine's only disk. A machine with several is refused.
	InstallDisk string `pulumi:"installDisk"`
	// InstallDiskSelector describes the disk that Talos overwrites, in place of installDisk. It must fit exactly one disk.
	InstallDiskSelector *DiskSelectorArgs `pulumi:"installDiskSelector"`
	// ConfigPatches are Talos config patches for this machine, as YAML or JSON text. They apply after the pool's.
	ConfigPatches pulumi.StringArrayInput `pulumi:"configPatches" schema:"secret,documents"`
	// MAC is the MAC address of the network link that carries the VIP. The default is the link that has the machine's
	// address.
	MAC string `pulumi:"mac"`
	// Link is the name of the network link that carries the VIP, such as a bond that a patch creates.
	Link string `pulumi:"link"`
}

// DiskSelectorArgs are what a disk must be like. It must have every property that is given.
type DiskSelectorArgs struct {
	// Size is a comparison, such as <= 500GB or > 1TB.
	Size string `pulumi:"size"`
	// Model is the disk's model, in which * stands for any text, as in Samsung*.
	Model string `pulumi:"model"`
	// Serial is the disk's serial number, in which * stands for any text.
	Serial string `pulumi:"serial"`
	// Kind is nvme, ssd, hdd or sd. An NVMe disk is an ssd too.
	Kind string `pulumi:"kind"`
}

// OverlayArgs are the Image Factory's overlay for a single-board computer.
type OverlayArgs struct {
	// Name is the board's, such as rpi_generic.
	Name string `pulumi:"name" schema:"required"`
	// Image is the image that holds the overlay, such as siderolabs/sbc-raspberrypi.
	Image string `pulumi:"image" schema:"required"`
	// Options are the overlay's own settings, such as configTxtAppend.
	Options map[string]string `pulumi:"options"`
}

// NetworkArgs are a cluster's address ranges. Each list has one IPv4 range, one IPv6 range, or one of each.
type NetworkArgs struct {
	// NodeCIDRs are the ranges of the nodes' addresses. A cloud has a default; a VIP on metal requires it. On metal
	// there may be several of one family, such as one for each rack.
	NodeCIDRs pulumi.StringArrayInput `pulumi:"nodeCidrs"`
	// PodCIDRs are the ranges of the pods' addresses. They default to 10.244.0.0/16, and cannot change.
	PodCIDRs pulumi.StringArrayInput `pulumi:"podCidrs"`
	// ServiceCIDRs are the ranges of the Services' addresses. They default to 10.96.0.0/12, and cannot change.
	ServiceCIDRs pulumi.StringArrayInput `pulumi:"serviceCidrs"`
}
