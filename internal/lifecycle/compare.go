package lifecycle

import (
	"errors"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// pairNodes returns what each wanted node was in the old cluster, or nil, and the old nodes that are left over.
func pairNodes(old, want desired.Cluster) (pairs []*desired.Node, gone []desired.Node) {
	pairs, gone = make([]*desired.Node, len(want.Nodes)), slices.Clone(old.Nodes)
	for place, node := range want.Nodes {
		i := slices.IndexFunc(gone, func(before desired.Node) bool {
			return before.Address == node.Address || !node.Address.IsValid() && before.Name == node.Name
		})
		if i >= 0 {
			pairs[place] = new(gone[i])
			gone = slices.Delete(gone, i, i+1)
		}
	}
	return pairs, gone
}

func madeAnew(before, after desired.Node) bool {
	return before.MachineID != "" && after.MachineID != before.MachineID
}

// comparison is what an edit does to a node's config.
type comparison struct {
	paths, consequences []string
	// frozen has the changed paths that a live node must keep, and reformatted the volumes that it could not mount.
	frozen, reformatted []string
}

// comparisons holds one for each pair of configs less the node's name, which a pool's nodes share.
type comparisons map[[2]string]comparison

func (known comparisons) compare(before, after desired.Node) (comparison, error) {
	if before.Config == after.Config {
		return comparison{}, nil
	}
	key := [2]string{strings.ReplaceAll(before.Config, before.Name, ""), strings.ReplaceAll(after.Config, before.Name, "")}
	if _, found := known[key]; !found {
		from, fromErr := liveconfig.Parse(before.Config)
		to, toErr := liveconfig.Parse(after.Config)
		if err := errors.Join(fromErr, toErr); err != nil {
			return comparison{}, err
		}
		known[key] = comparison{
			paths: liveconfig.Changes(from, to), consequences: liveconfig.Consequences(from, to),
			frozen: liveconfig.FrozenChanges(from, to), reformatted: liveconfig.Reformatted(from, to),
		}
	}
	return known[key], nil
}

// RefusePatches refuses at preview what the rollout would refuse at a live node. A node that has drifted is left to the
// rollout, since the edit may be the one that agrees with it.
func RefusePatches(problems *problem.List, old, want desired.Cluster, drift []observe.Drift) {
	known := comparisons{}
	pairs, _ := pairNodes(old, want)
	for i, node := range want.Nodes {
		drifted := slices.ContainsFunc(drift, func(d observe.Drift) bool { return d.Address == node.Address && (d.Blank || len(d.Paths) > 0) })
		if pairs[i] == nil || madeAnew(*pairs[i], node) || node.Skipped || drifted {
			continue
		}
		compared, _ := known.compare(*pairs[i], node) // A config that is not known yet shows nothing.
		for _, path := range compared.frozen {
			if slices.Contains(liveconfig.PatchedAndFrozen, path) {
				problems.Addf("configPatches", "%s runs with another %s, on which the cluster's names or tokens rest; keep the value that it was built with", node, path)
				return
			}
		}
		if err := liveconfig.CannotMount(node.String(), compared.reformatted); err != nil {
			problems.Addf("configPatches", "%v", err)
			return
		}
	}
}
