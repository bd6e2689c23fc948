package observe

import (
	"fmt"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// Unmanaged is true of a machine with the cluster's secrets, and a config that the package has not made.
func (n *Node) Unmanaged() bool {
	return n.Report != nil && !n.Report.Config.HasLabel(machineconfig.PoolLabel)
}

// isNew leaves out a node of this stack's whose label was removed by hand, which is drift.
func (o *Observer) isNew(n *Node) bool {
	return o.Past.Last == nil || n.Last == nil || n.Last == &n.Node
}

func (o *Observer) adopts(n *Node) bool { return o.Want.Adopt && n.Unmanaged() }

func (o *Observer) checkAdoption() error {
	if o.Want.Adopt {
		return nil
	}
	return RefuseUnmanaged(slices.DeleteFunc(slices.Clone(o.Nodes[:len(o.Want.Nodes)]), func(n *Node) bool { return !o.isNew(n) }))
}

// RefuseUnmanaged fails if any of the nodes is [Node.Unmanaged].
func RefuseUnmanaged(nodes []*Node) error {
	if nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !n.Unmanaged() }); len(nodes) == 0 {
		return nil
	}
	return fmt.Errorf("adopt: the package has not configured %s, so no node was changed; "+
		"`pulumi-resource-hatalos adopt` prints a program that takes a cluster over as it is, with `adopt: true`", Names(nodes))
}
