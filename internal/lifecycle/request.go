// Package lifecycle brings live nodes to what a program asks for. It knows nothing of Pulumi.
//
// Every step reads the nodes' state first, so an interrupted run resumes. The JSON names of the
// requests are those of the custom resources' state, a stored format.
package lifecycle

import (
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

// BootstrapRequest asks for etcd to be started, once.
type BootstrapRequest struct {
	// Access is the way to the cluster, with its authorities.
	Access cluster.Access `json:"access"`
	// ControlPlanes are the nodes that run etcd. The first is the one to bootstrap.
	ControlPlanes []cluster.Node `json:"controlPlanes"`
	// Snapshot is a local etcd snapshot to start from, or empty.
	Snapshot string `json:"snapshot,omitempty"`
	// Timeout is how long to wait for the control planes and for etcd.
	Timeout cluster.Duration `json:"timeout"`
}

// RolloutRequest is the cluster that the program asks for.
type RolloutRequest struct {
	// Access is the way to the cluster, with its authorities.
	Access cluster.Access `json:"access"`
	// Nodes are the machines that belong in the cluster, with their configs.
	Nodes []cluster.Node `json:"nodes"`
	// TalosVersion is what every node must run, without a leading v.
	TalosVersion string `json:"talosVersion"`
	// KubernetesVersion is the one that the configs name, without a leading v.
	KubernetesVersion string `json:"kubernetesVersion"`
	// Installer names the image that upgrades a node.
	Installer Installer `json:"installer"`
	// CloudControllerPending says that a cloud controller is installed after this step,
	// so its taint is no fault.
	CloudControllerPending bool `json:"cloudControllerPending,omitempty"`
	// Disposal is what happens to a machine once it has left the cluster.
	Disposal Disposal `json:"disposal"`
	// WorkerBatchSize is how many workers are drained and restarted together.
	WorkerBatchSize int `json:"workerBatchSize"`
	// BackupDirectory is the folder, if any, that gets an etcd snapshot before each risky step.
	BackupDirectory string `json:"backupDirectory,omitempty"`
	// NodeTimeout bounds each wait for one node.
	NodeTimeout cluster.Duration `json:"nodeTimeout"`
	// DrainTimeout bounds each drain.
	DrainTimeout cluster.Duration `json:"drainTimeout"`
}

// Installer names the image that upgrades a node: <Repository>/<schematic>:v<version>.
type Installer struct {
	Repository string `json:"repository"`
	Schematic  string `json:"schematic"`
	// KeepSchematic is set when the user brought an image and named no extensions.
	// Each node then keeps the schematic that it runs.
	KeepSchematic bool `json:"keepSchematic,omitempty"`
}

// Disposal is what happens to a machine once it has left the cluster.
type Disposal string

// The ways to dispose of a machine.
const (
	// ShutDown stops a machine that its platform is about to delete.
	ShutDown Disposal = "shutDown"
	// Reset wipes a metal machine back to maintenance mode.
	Reset Disposal = "reset"
	// KeepData takes a metal machine's config away, and leaves the rest of its disk alone.
	KeepData Disposal = "keep"
)
