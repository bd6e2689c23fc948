package observe

import (
	"context"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// KeyHolders names the metal machines that run with a cluster's secrets, and those that do not say.
func KeyHolders(ctx context.Context, authorities pki.Authorities, listed []desired.Node) (holding, silent string, err error) {
	f, nodes, err := metalFleet(authorities, listed)
	if err != nil {
		return "", "", err
	}
	defer f.Close()
	glance(ctx, nodes, f.knock)
	nodes = slices.DeleteFunc(nodes, (*Node).erased)
	answered := func(n *Node) bool { return n.Trouble == nil }
	holding = Names(slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !answered(n) }))
	return holding, Names(slices.DeleteFunc(nodes, answered)), ctx.Err()
}

// LiveContract returns the contract of the first metal machine that runs with a cluster's secrets, or else zero.
func LiveContract(ctx context.Context, authorities pki.Authorities, listed []desired.Node) (talosversion.Contract, error) {
	f, nodes, err := metalFleet(authorities, listed)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	glance(ctx, nodes, f.Look)
	for _, n := range nodes {
		if n.Report != nil {
			return min(n.Report.Config.Contract(), talosversion.ContractFor(n.Report.Talos)), nil
		}
	}
	return 0, ctx.Err()
}

func metalFleet(authorities pki.Authorities, listed []desired.Node) (*Fleet, []*Node, error) {
	var nodes []*Node
	for _, node := range listed {
		nodes = append(nodes, &Node{Node: node})
	}
	f, err := NewFleet(desired.Access{Authorities: authorities, Metal: true}, listed, 0, nil)
	return f, nodes, err
}
