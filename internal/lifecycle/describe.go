package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// Describe says how the nodes will change, one line for each group with the same change. It is empty
// when none will. It names config paths and never their values, and dials nothing.
func Describe(old, want desired.Cluster) string {
	var all brief.Groups
	add := func(node desired.Node, change string) { all.Add(node.String(), change) }

	known := comparisons{}
	pairs, gone := pairNodes(old, want)
	for i, node := range want.Nodes {
		switch {
		case node.Skipped:
			add(node, "left alone (rollout.skip)")
		case pairs[i] == nil:
			add(node, "join as a "+roleName(node.Role))
		case pairs[i].Skipped:
			add(node, "no longer skipped; get all that it lacks, which can reboot or reinstall it")
		default:
			if steps := describeNode(old, want, *pairs[i], node, known); len(steps) > 0 {
				add(node, strings.Join(steps, "; "))
			}
		}
	}
	for _, node := range gone {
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
	if madeAnew(before, after) {
		return []string{"join again as a new machine"}
	}
	pace := "one at a time"
	if after.Role == plan.Worker && want.WorkerBatchSize > 1 {
		pace = fmt.Sprintf("%d at a time", want.WorkerBatchSize)
	}
	var steps []string
	// explained has the config paths that a step already accounts for.
	var explained []string
	switch build := describeBuild(old, want, before, after); {
	case old.TalosVersion != want.TalosVersion && build != "":
		steps = append(steps, fmt.Sprintf("upgrade Talos %s to %s, and %s (drain and reboot, %s)", old.TalosVersion, want.TalosVersion, build, pace))
	case old.TalosVersion != want.TalosVersion:
		steps = append(steps, fmt.Sprintf("upgrade Talos %s to %s (drain and reboot, %s)", old.TalosVersion, want.TalosVersion, pace))
	case build != "":
		steps = append(steps, fmt.Sprintf("upgrade Talos to %s (drain and reboot, %s)", build, pace))
	}
	if len(steps) > 0 {
		explained = append(explained, "machine.install.image", "machine.install.extraKernelArgs")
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

func describeConfig(before, after desired.Node, known comparisons, explained []string, pace string) string {
	compared, err := known.compare(before, after)
	if err != nil {
		return "the config may change, in ways that are not known until the deployment"
	}
	paths := slices.DeleteFunc(slices.Clone(compared.paths), func(path string) bool { return slices.Contains(explained, path) })
	if before.FloatingVIP != after.FloatingVIP {
		paths = append(paths, "the VIP")
	}
	if len(paths) == 0 {
		return ""
	}
	how := "live"
	if liveconfig.NeedsReboot(paths) {
		how = "drain and reboot, " + pace
	}
	return strings.Join(append([]string{fmt.Sprintf("change %s (%s)", brief.Paths(paths), how)}, compared.consequences...), "; ")
}

// describeBuild finishes "upgrade Talos to", and is empty for a node whose schematic stays.
func describeBuild(old, want desired.Cluster, before, after desired.Node) string {
	was, next := old.InstallerOf(before), want.InstallerOf(after)
	if next.KeepSchematic || was.Schematic == next.Schematic && !was.KeepSchematic {
		return ""
	}
	from, fromKnown := old.Contents[before.Pool]
	to, toKnown := want.Contents[after.Pool]
	fromKnown, toKnown = fromKnown || was.Schematic == machineconfig.EmptySchematic, toKnown || next.Schematic == machineconfig.EmptySchematic
	if !toKnown {
		return "get the program's schematic"
	}
	var parts []string
	say := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	if was.KeepSchematic {
		from = plan.Contents{}
	}
	gained, lost := without(to.Extensions, from.Extensions), without(from.Extensions, to.Extensions)
	say(len(gained) > 0, "gain "+strings.Join(gained, ", "))
	say(len(lost) > 0, "lose "+strings.Join(lost, ", "))
	say(!slices.Equal(from.KernelArgs, to.KernelArgs), "change its kernel arguments")
	say(from.Overlay != to.Overlay, "change its overlay")
	say(!fromKnown || old.KeepsSchematic(before), "lose what else its image has")
	return cmp.Or(strings.Join(parts, " and "), "get the program's schematic")
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
