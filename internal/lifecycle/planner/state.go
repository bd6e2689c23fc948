// Package planner decides a rollout's next step from the state of the cluster. It is pure and has no
// memory, so a run that was killed at any point resumes by looking again.
package planner

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// State is a cluster as it is, and how each node differs from what is wanted.
type State struct {
	// Nodes are in the order in which they should be changed.
	Nodes []Node
	// Quorum says that etcd has a leader. Without one, nobody's Membership is known.
	Quorum bool
	// Kubernetes says that its API answers. Without it, no node is Healthy or Registered.
	Kubernetes      bool
	WorkerBatchSize int
	// MaxUnavailable is how many workers may be down at once, dead ones included. It is zero for the default.
	MaxUnavailable int
}

// Node is a machine that is wanted, or of which the cluster holds a trace.
type Node struct {
	Address      netip.Addr
	ControlPlane bool
	Pool         string
	Intent       Intent
	Presence     Presence
	Health       Health
	Membership   Membership
	// Empty says that the machine is known to hold no etcd data.
	Empty bool
	// Registered says that it has a Kubernetes Node.
	Registered bool
	// Unadopted says that its Node takes no pods until a cloud controller has seen it.
	Unadopted bool
	// HoldsVIP says that the endpoint is this node alone, whether or not its API server works.
	HoldsVIP bool
	// Namesake, if valid, links a wanted and a departing node that share a name, and so cannot both be in the cluster.
	Namesake netip.Addr

	// Config is what it takes to apply the desired config, apart from the components in Behind.
	Config Change
	// Upgrade says that it runs another Talos version or schematic than the wanted one.
	Upgrade bool
	// Behind lists the Kubernetes components that wait for their turn to be upgraded.
	Behind []liveconfig.Component
	// Untidy says that its Node's labels, taints or cordon need correcting.
	Untidy bool
	// Stalled says that it has stopped trying to join etcd or to register.
	Stalled bool
	// Overdue says that it has been trying to join etcd for longer than that usually takes.
	Overdue bool
	// Dead is a worker that has gone silent through no fault of a rollout. The others do not wait for it.
	Dead bool
	// Misses says that the program has changed something for a dead worker.
	Misses bool
	// Unannounced says that it would be reverted, rebooted, reinstalled or removed in a way that no preview has named.
	Unannounced bool
}

// Intent is what the program says about a node.
type Intent int

// A Stranger is an etcd member that somebody else added. It counts for quorum and is never touched.
const (
	Wanted Intent = iota
	Departing
	Stranger
)

// Presence is what a machine's Talos API says.
type Presence int

// An Absent machine is silent, on its way down, or another cluster's. A Blank one is in maintenance mode.
const (
	Absent Presence = iota
	Blank
	Present
)

// Health is how much of its job a node does. Each level includes those before it.
type Health int

const (
	// Down is a control plane that does not vote in etcd, or a worker that cannot run pods.
	Down Health = iota
	// Voting is a control plane whose etcd works and whose API server does not.
	Voting
	// Serving is a control plane whose API server runs its config, or a worker whose kubelet runs.
	Serving
	// Healthy is a node on which everything runs its config, as Kubernetes confirms.
	Healthy
)

// Membership is the place in etcd of the member at a node's address.
type Membership int

// The places in etcd.
const (
	NoMember Membership = iota
	Learner
	Voter
)

// Change is how a node would take a config.
type Change int

// Refused is a config that the node's present Talos rejects.
const (
	Unchanged Change = iota
	Live
	Reboot
	Refused
)

// Step is the one thing to do next. It has at most one control plane, unless it is Wait, Tidy, Lost or Stop.
type Step struct {
	Action Action
	Nodes  []Node
	// Component is set for Advance.
	Component liveconfig.Component
}

// Action is a kind of step.
type Action string

const (
	// Done means that the cluster is as wanted, and healthy.
	Done Action = "done"
	// Wait means that nothing is safe until the nodes are healthier.
	Wait Action = "wait"
	// Lost means that no control plane has etcd data.
	Lost Action = "lost"
	// Stop means that the nodes are not as the preview took them to be.
	Stop Action = "stop"
	// LeaveBehind means that all else is done, and that dead workers have not got the change.
	LeaveBehind Action = "leave behind"
	// TooManyDead means that no further worker may be taken down.
	TooManyDead Action = "too many dead"
	// Clash means that the only etcd member would have to leave before its namesake could join.
	Clash Action = "clash"
	// Join gives machines in maintenance mode their first config.
	Join Action = "join"
	// Revive restarts stalled nodes' attempts to join.
	Revive Action = "revive"
	// Configure applies the desired config, holding back the components that are behind.
	Configure Action = "configure"
	// Upgrade installs the wanted Talos.
	Upgrade Action = "upgrade"
	// Advance upgrades one Kubernetes component.
	Advance Action = "advance"
	// RemoveMember removes an etcd member that does not work, through another.
	RemoveMember Action = "evict"
	// Remove drains nodes, takes them out of etcd and Kubernetes, and disposes of them.
	Remove Action = "remove"
	// Tidy corrects Node objects.
	Tidy Action = "tidy"
)
