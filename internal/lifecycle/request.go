// Package lifecycle brings live nodes to what a program asks for. It knows nothing of Pulumi.
//
// Every step reads the nodes' state first, so an interrupted run resumes. The JSON names of the
// requests are those of the custom resources' state, a stored format.
package lifecycle

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// Author is the deployment that sends a config.
type Author struct {
	// Stack tells this stack from another with the same secrets.
	Stack string `json:"stack,omitempty"`
	// Revision is Guard's count of edits, so that undoing one runs the rollout too.
	Revision int `json:"revision"`
}

// BootstrapRequest asks for etcd to be started, once.
type BootstrapRequest struct {
	Author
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
	Author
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
	// Trigger is the program's. A new one asks for wiped machines to be installed again.
	Trigger string `json:"trigger,omitempty"`
	// Recovery stands for the program's settings of that name. New ones also ask for lost machines' Nodes to be removed.
	Recovery string `json:"recovery,omitempty"`
}

// keepsSchematic reports whether the program leaves the schematic to each node.
func (r RolloutRequest) keepsSchematic() bool {
	return r.Installer.KeepSchematic || r.Access.Metal && r.Installer.Schematic == machineconfig.EmptySchematic
}

// Past is what a stack knows of its nodes.
type Past struct {
	// Last is the last rollout that finished. It is nil before the first.
	Last *RolloutRequest
	Findings
}

// Findings are what the nodes have shown, and no program says.
type Findings struct {
	// Drift is what the last refresh found.
	Drift []Drift `json:"drift,omitempty" schema:"secret"`
	// Unerased are the machines that were removed with their configs on them.
	Unerased []Unerased `json:"unerased,omitempty" schema:"secret"`
}

// Unerased is a machine that will come back under its name if it boots.
type Unerased struct {
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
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
