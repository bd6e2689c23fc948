package lifecycle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Describe says how the nodes will change, one line for each group with the same change. It is empty
// when none will. It names config paths and never their values, and dials nothing.
func Describe(old, want desired.Cluster) string {
	var all brief.Groups
	add := func(node desired.Node, change string) { all.Add(node.String(), change) }

	unmatched, known := slices.Clone(old.Nodes), comparisons{}
	for _, node := range want.Nodes {
		i := slices.IndexFunc(unmatched, func(before desired.Node) bool {
			return before.Address == node.Address || !node.Address.IsValid() && before.Name == node.Name
		})
		if i < 0 {
			add(node, "join as a "+roleName(node.Role))
			continue
		}
		if steps := describeNode(old, want, unmatched[i], node, known); len(steps) > 0 {
			add(node, strings.Join(steps, "; "))
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, node := range unmatched {
		add(node, want.Disposal.Describe(node.Role))
	}

	lines := all.Lines()
	switch {
	case want.FollowsUnfinished(old):
		lines = append(lines, "an earlier deployment did not finish: the nodes that it changed, added or removed are brought in line too, "+
			"which can reboot, reinstall or remove them")
	case want.Recovers(old):
		lines = append(lines, "recovery: wiped machines are installed again, and the Nodes of machines that are gone are removed")
	case want.Triggered(old):
		lines = append(lines, "rollout.trigger: every node is visited; a wiped one is installed again, and one that has left etcd reboots to join")
	}
	return strings.Join(lines, "\n")
}

func roleName(role plan.Role) string {
	if role == plan.ControlPlane {
		return "control plane"
	}
	return "worker"
}

func describeNode(old, want desired.Cluster, before, after desired.Node, known comparisons) []string {
	if before.MachineID != "" && after.MachineID != before.MachineID {
		return []string{"join again as a new machine"}
	}
	pace := "one at a time"
	if after.Role == plan.Worker && want.WorkerBatchSize > 1 {
		pace = fmt.Sprintf("%d at a time", want.WorkerBatchSize)
	}
	var steps []string
	// explained has the config paths that a step already accounts for.
	var explained []string
	switch {
	case old.TalosVersion != want.TalosVersion:
		steps = append(steps, fmt.Sprintf("upgrade Talos %s to %s (drain and reboot, %s)", old.TalosVersion, want.TalosVersion, pace))
	case old.Installer.Schematic != want.Installer.Schematic && !want.Installer.KeepSchematic:
		steps = append(steps, fmt.Sprintf("upgrade Talos to other extensions (drain and reboot, %s)", pace))
	}
	if len(steps) > 0 {
		explained = append(explained, "machine.install.image")
	}
	if old.KubernetesVersion != want.KubernetesVersion {
		steps = append(steps, fmt.Sprintf("upgrade Kubernetes %s to %s (no reboot)", old.KubernetesVersion, want.KubernetesVersion))
		for _, component := range liveconfig.UpgradeOrder {
			explained = append(explained, component.Path())
		}
	}
	if step := describeConfig(before, after, known, explained, pace); step != "" {
		steps = append(steps, step)
	}
	if !maps.Equal(before.Labels, after.Labels) || !slices.Equal(before.Taints, after.Taints) {
		steps = append(steps, "update the Node's labels and taints")
	}
	return steps
}

// comparisons holds the changed paths by a pair of configs less the node's name, which a pool's nodes share.
type comparisons map[[2]string][]string

func (known comparisons) changes(before, after desired.Node) ([]string, error) {
	if before.Config == after.Config {
		return nil, nil
	}
	key := [2]string{strings.ReplaceAll(before.Config, before.Name, ""), strings.ReplaceAll(after.Config, before.Name, "")}
	if _, found := known[key]; !found {
		from, fromErr := liveconfig.Parse(before.Config)
		to, toErr := liveconfig.Parse(after.Config)
		if err := errors.Join(fromErr, toErr); err != nil {
			return nil, err
		}
		known[key] = liveconfig.Changes(from, to)
	}
	return slices.Clone(known[key]), nil
}

func describeConfig(before, after desired.Node, known comparisons, explained []string, pace string) string {
	paths, err := known.changes(before, after)
	if err != nil {
		return "the config may change, in ways that are not known until the deployment"
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(explained, path) })
	if before.FloatingVIP != after.FloatingVIP {
		paths = append(paths, "the VIP")
	}
	switch {
	case len(paths) == 0:
		return ""
	case liveconfig.NeedsReboot(paths):
		return fmt.Sprintf("change %s (drain and reboot, %s)", brief.Paths(paths), pace)
	default:
		return fmt.Sprintf("change %s (live)", brief.Paths(paths))
	}
}
