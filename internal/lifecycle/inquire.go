package lifecycle

import (
	"context"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// KeyHolders names the metal machines that run with a cluster's secrets, and those that do not say.
func KeyHolders(ctx context.Context, authorities pki.Authorities, nodes []cluster.Node) (holding, silent string, err error) {
	f, machines, err := metalFleet(authorities, nodes)
	if err != nil {
		return "", "", err
	}
	defer f.talos.Close()
	f.knock(ctx, machines)
	machines = slices.DeleteFunc(machines, (*machine).erased)
	answered := func(m *machine) bool { return m.trouble == nil }
	holding = names(slices.DeleteFunc(slices.Clone(machines), func(m *machine) bool { return !answered(m) }))
	return holding, names(slices.DeleteFunc(machines, answered)), ctx.Err()
}

// LiveContract returns the contract of the first metal machine that runs with a cluster's secrets, or else zero.
func LiveContract(ctx context.Context, authorities pki.Authorities, nodes []cluster.Node) (plan.Contract, error) {
	f, machines, err := metalFleet(authorities, nodes)
	if err != nil {
		return 0, err
	}
	defer f.talos.Close()
	f.glance(ctx, machines)
	for _, m := range machines {
		if m.report != nil {
			return min(m.report.Config.Contract(), plan.ContractFor(m.report.Talos)), nil
		}
	}
	return 0, ctx.Err()
}

func metalFleet(authorities pki.Authorities, nodes []cluster.Node) (*fleet, []*machine, error) {
	var machines []*machine
	for _, node := range nodes {
		machines = append(machines, &machine{Node: node})
	}
	f, err := newFleet(cluster.Access{Authorities: authorities, Metal: true}, nodes, 0, nil)
	return f, machines, err
}
