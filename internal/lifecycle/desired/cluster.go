// Package desired describes the cluster that a program asks for, to the code that talks to its nodes.
//
// The JSON names here are those of the custom resources' state, a stored format.
package desired

import (
	"cmp"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Author is the deployment that sends a config.
type Author struct {
	// Stack tells this stack from another with the same secrets.
	Stack string `json:"stack,omitempty"`
	// Revision is Guard's count of edits, so that undoing one runs the rollout too.
	Revision int `json:"revision"`
}

// Cluster is the cluster that the program asks for.
type Cluster struct {
	Author
	// Access is the way to the cluster, with its authorities.
	Access Access `json:"access"`
	// Nodes are the machines that belong in the cluster, with their configs.
	Nodes []Node `json:"nodes"`
	// TalosVersion is what every node must run, without a leading v.
	TalosVersion string `json:"talosVersion"`
	// KubernetesVersion is the version of Kubernetes that every node must run, without a leading v.
	KubernetesVersion string `json:"kubernetesVersion"`
	// Installer names the image that upgrades a node, unless the node has one of its own.
	Installer Installer `json:"installer"`
	// Contents are those of each pool's schematic, by the pool's name, where the program spells them out.
	Contents map[string]plan.Contents `json:"contents,omitempty"`
	// CloudControllerPending says that a cloud controller is installed after this step,
	// so its taint is no fault.
	CloudControllerPending bool `json:"cloudControllerPending,omitempty"`
	// Disposal is what happens to a machine once it has left the cluster.
	Disposal Disposal `json:"disposal"`
	// WorkerBatchSize is how many workers are drained and restarted together.
	WorkerBatchSize int `json:"workerBatchSize"`
	// MaxUnavailable is how many workers may be down at once, dead ones included. It is zero for the default.
	MaxUnavailable int `json:"maxUnavailable,omitempty"`
	// BackupDirectory is the folder, if any, that gets an etcd snapshot before each risky step.
	BackupDirectory string `json:"backupDirectory,omitempty"`
	// Bucket, if there is one, gets those snapshots too.
	Bucket *bucket.Bucket `json:"bucket,omitempty"`
	// Adopt lets the rollout take over nodes that something else has configured.
	Adopt bool `json:"adopt,omitempty"`
	// NodeTimeout bounds each wait for one node.
	NodeTimeout Duration `json:"nodeTimeout"`
	// DrainTimeout bounds each drain.
	DrainTimeout Duration `json:"drainTimeout"`
	// Trigger is the program's. A new one asks for wiped machines to be installed again.
	Trigger string `json:"trigger,omitempty"`
	// Recovery stands for the program's settings of that name. New ones also ask for lost machines' Nodes to be removed.
	Recovery string `json:"recovery,omitempty"`
}

// InstallerOf returns the installer of one node.
func (c Cluster) InstallerOf(node Node) Installer { return *cmp.Or(node.Installer, &c.Installer) }

// KeepsSchematic reports whether the program leaves a node the schematic that it runs.
func (c Cluster) KeepsSchematic(node Node) bool {
	installer := c.InstallerOf(node)
	return installer.KeepSchematic || c.Access.Metal && installer.Schematic == machineconfig.EmptySchematic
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

// FollowsUnfinished reports whether an edit between last and this one was deployed, and left the nodes in a state of its own.
func (c Cluster) FollowsUnfinished(last Cluster) bool { return c.Revision > last.Revision+1 }

// Triggered reports whether the program's trigger has changed since last.
func (c Cluster) Triggered(last Cluster) bool { return c.Trigger != last.Trigger }

// Recovers reports whether the program has asked for a recovery since last.
func (c Cluster) Recovers(last Cluster) bool { return c.Recovery != last.Recovery && c.Recovery != "" }

// Describe tells how a node of a role leaves the cluster.
func (d Disposal) Describe(role plan.Role) string {
	steps := "drain, "
	if role == plan.ControlPlane {
		steps += "leave etcd, "
	}
	return "leave (" + steps + "delete the Node, " + map[Disposal]string{
		ShutDown: "delete the machine", Reset: "wipe the machine", KeepData: "erase the machine's config and keep its data",
	}[d] + ")"
}
