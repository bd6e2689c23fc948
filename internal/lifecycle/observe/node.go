// Package observe reads a cluster's nodes and Kubernetes, and turns what they say into the planner's state. It changes
// nothing.
package observe

import (
	"maps"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/nodeobject"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
)

// Node is a machine that belongs in the cluster or has left a trace in it, and all that a run has learned of it.
// One goroutine at a time uses it.
type Node struct {
	desired.Node
	Intent planner.Intent
	// Last is the same machine in the last rollout, if it was there.
	Last *desired.Node

	// Looked is the time of the last look, from which the fields below come.
	Looked time.Time
	// Report is nil, and Trouble says why, unless the machine answered as a node of this cluster.
	Report  *probe.Report
	Trouble error
	// Blank says that the machine is in maintenance mode.
	Blank    bool
	HoldsVIP bool
	// Desired is the node's config, completed with what only the machine can tell. It is set once a wanted node has answered.
	Desired *liveconfig.Config
	// Disks has the candidates of a blank machine for which the program names no path.
	Disks []probe.Disk

	// Verdict is the node's own word on the desired config, where it differs from the prediction.
	Verdict planner.Change
	// Revived and Removed record steps that have been taken. KeptConfig says that it was removed without being erased.
	Revived, Removed, KeptConfig bool

	Assessment

	// unmoved says that the machine still waits at its maintenance address.
	unmoved bool
	// dropsSchematic says that the program has stopped naming one, so the machine does not keep the one that it runs.
	dropsSchematic bool
	// link carries the VIP in Desired.
	link string
	// lastConfig is that of Last, once it was needed.
	lastConfig *liveconfig.Config
	// accepted is the last report in which nothing had to be refused.
	accepted *probe.Report
	// wasBlank says that this run has seen the machine in maintenance mode.
	wasBlank bool
	// judged is the last assessment that found the node healthy, and what that rested on.
	judged struct {
		Assessment
		from evidence
	}
	// stale asks the next survey to look again.
	stale bool
}

// Assessment is what the last survey made of a node.
type Assessment struct {
	Planned planner.Node
	// Surveyed is the report that the step was planned from. The node's own changes with each look.
	Surveyed *probe.Report
	// Why says what keeps the node from being healthy, and UnhealthyFor for how long it has been no better than now.
	Why          error
	UnhealthyFor time.Duration
	Member       *probe.Member
	// Object is its Kubernetes Node. Leftovers are the Nodes of its earlier names or machines.
	Object    *corev1.Node
	Leftovers []string
	// Held has the images that it keeps until their turn in the Kubernetes upgrade.
	Held liveconfig.Images
	// Drift is how it differs from the last rollout, where this one would undo that.
	Drift Drift
}

// Silent is true of a machine of which Talos's API says nothing. It may run pods all the same.
func (n *Node) Silent() bool { return n.Report == nil && !n.Blank }

// AnswersAt is the address at which the last look found the machine.
func (n *Node) AnswersAt() netip.Addr {
	if n.unmoved {
		return n.MaintenanceAddress
	}
	return n.Address
}

// NodeName is the name under which the machine registers now, or will.
func (n *Node) NodeName() string {
	if n.Report != nil && n.Report.Name != "" {
		return n.Report.Name
	}
	return n.Name
}

// ForTidying is what its Node is to have now. Talos puts back the labels of the config that it holds, so those wait for the new one.
func (n *Node) ForTidying() desired.Node {
	want := n.Node
	pending := n.Last != nil && n.Last.Config != n.Config
	if n.Report != nil {
		pending = !maps.Equal(n.Report.Config.Provider().Machine().NodeLabels(), n.Desired.Provider().Machine().NodeLabels())
	}
	if pending {
		want.Labels = nodeobject.OwnLabels(n.Object)
	}
	return want
}

// LeftEtcd is true of a control plane that answers, and will not join etcd before it reboots.
func (n *Node) LeftEtcd() bool {
	return n.Member == nil && n.Report.Etcd.Stopped && n.Report.Etcd.Empty
}

// Index holds nodes by their addresses.
type Index map[netip.Addr]*Node

// at returns the node at one of a machine's addresses, a wanted one if possible.
func (index Index) at(addresses ...netip.Addr) (found *Node) {
	for _, address := range addresses {
		if n := index[address]; n != nil && (found == nil || n.Intent < found.Intent) {
			found = n
		}
	}
	return found
}

// Names lists the first nodes.
func Names(nodes []*Node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.String()
	}
	return brief.List(names, brief.Shown)
}

// Each works on some machines at once. One's failure does not interrupt the others, which might be
// left half changed.
func Each(nodes []*Node, limit int, work func(*Node) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	failures := make([]error, len(nodes))
	for i, n := range nodes {
		group.Go(func() error {
			failures[i] = work(n)
			return nil
		})
	}
	_ = group.Wait()
	return brief.Join(failures)
}
