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
	Access cluster.Access `json:"access"`
	// ControlPlanes has the node to bootstrap first.
	ControlPlanes []cluster.Node `json:"controlPlanes"`
	// Snapshot is a local etcd snapshot to start from, or empty.
	Snapshot string           `json:"snapshot,omitempty"`
	Timeout  cluster.Duration `json:"timeout"`
}

// RolloutRequest is the cluster that the program asks for.
type RolloutRequest struct {
	Access cluster.Access `json:"access"`
	Nodes  []cluster.Node `json:"nodes"`
	// TalosVersion and KubernetesVersion have no leading v. The configs already name them.
	TalosVersion      string    `json:"talosVersion"`
	KubernetesVersion string    `json:"kubernetesVersion"`
	Installer         Installer `json:"installer"`
	// CloudControllerPending says that the user installs a cloud controller after this step,
	// so its taint is no fault.
	CloudControllerPending bool     `json:"cloudControllerPending,omitempty"`
	Disposal               Disposal `json:"disposal"`
	WorkerBatchSize        int      `json:"workerBatchSize"`
	// BackupDirectory, if set, gets an etcd snapshot before each risky step.
	BackupDirectory string `json:"backupDirectory,omitempty"`
	// NodeTimeout bounds each wait for one node; DrainTimeout each drain.
	NodeTimeout  cluster.Duration `json:"nodeTimeout"`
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
	// Keep leaves a metal machine's disk and power alone.
	Keep Disposal = "keep"
)
