package providers

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Rebuild says when a backend must replace what it has made for a node: whenever the number changes, and never before.
// The step that gives the numbers has then taken the node out of the cluster.
type Rebuild struct {
	// Machine is for the server. Zone is for what else is tied to a zone. Both start at zero.
	Machine, Zone pulumi.IntOutput
}

// RebuildOf returns that of any node.
func (s Scope) RebuildOf(node plan.Node) Rebuild {
	if rebuild, resized := s.Rebuilds[node.Key]; resized {
		return rebuild
	}
	return Rebuild{Machine: pulumi.Int(0).ToIntOutput(), Zone: pulumi.Int(0).ToIntOutput()}
}
