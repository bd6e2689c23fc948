package lifecycle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	describedNodes = 8
	describedPaths = 12
)

// Describe says how the nodes will change, one line for each group with the same change. It is empty
// when none will. It names config paths and never their values, and dials nothing.
func Describe(old, want RolloutRequest) string {
	var all groups
	add := func(node cluster.Node, change string) { all.add((&machine{Node: node}).String(), change) }

	unmatched, known := slices.Clone(old.Nodes), comparisons{}
	for _, node := range want.Nodes {
		i := slices.IndexFunc(unmatched, func(before cluster.Node) bool {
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
		add(node, describeLeave(node.Role, want.Disposal))
	}

	lines := all.lines()
	switch {
	case followsUnfinished(old, want):
		lines = append(lines, "an earlier deployment did not finish: the nodes that it changed, added or removed are brought in line too, "+
			"which can reboot, reinstall or remove them")
	case recovering(old, want):
		lines = append(lines, "recovery: wiped machines are installed again, and the Nodes of machines that are gone are removed")
	case triggered(old, want):
		lines = append(lines, "rollout.trigger: every node is visited; a wiped one is installed again, and one that has left etcd reboots to join")
	}
	return strings.Join(lines, "\n")
}

// groups holds nodes by what is said of them, in the order in which it was first said.
type groups struct {
	texts []string
	nodes map[string][]string
}

func (g *groups) add(node, text string) {
	if g.nodes == nil {
		g.nodes = map[string][]string{}
	}
	if g.nodes[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.nodes[text] = append(g.nodes[text], node)
}

func (g *groups) lines() (lines []string) {
	for _, text := range g.texts {
		lines = append(lines, listFew(g.nodes[text], describedNodes)+": "+text)
	}
	return lines
}

// DescribeDrift says how nodes have drifted, and what a rollout of want does about it.
func DescribeDrift(drift []Drift, want RolloutRequest) string {
	var all groups
	for _, d := range drift {
		for _, text := range d.describe(want) {
			all.add(d.Name, text)
		}
	}
	return strings.Join(all.lines(), "\n")
}

func (d Drift) describe(want RolloutRequest) (texts []string) {
	say := func(holds bool, format string, args ...any) {
		if holds {
			texts = append(texts, fmt.Sprintf(format, args...))
		}
	}
	how := "live"
	if liveconfig.NeedsReboot(d.Paths) {
		how = "drain and reboot"
	}
	frozen := slices.DeleteFunc(slices.Clone(d.Paths), func(path string) bool { return !liveconfig.Frozen(path) })
	say(len(frozen) > 0, "has its own %s, which is never overwritten; the program must agree with it", listFew(frozen, describedPaths))
	say(len(frozen) == 0 && len(d.Paths) > 0, "differs in %s; set that as the program has it (%s)", listFew(d.Paths, describedPaths), how)

	otherSchematic := d.Talos != "" && d.Schematic != want.Installer.Schematic && !want.keepsSchematic()
	say(otherSchematic, "runs other extensions; install the program's (drain and reboot)")
	say(d.Talos != "" && d.Talos != want.TalosVersion, "runs Talos %s; install %s (drain and reboot)", d.Talos, want.TalosVersion)

	listed := slices.ContainsFunc(want.Nodes, func(node cluster.Node) bool { return node.Address == d.Address })
	say(d.Unlisted && !listed, "is not in the program; %s", describeLeave(d.Role, want.Disposal))
	say(d.Blank && listed, "is in maintenance mode; install it again")
	say(d.LeftEtcd && listed, "has left etcd; reboot it to join again")
	say(d.Untidy && listed, "its Node is missing or was edited; correct that")
	say(d.Trouble != "" && listed, "is not healthy (%s); a rollout would wait for it", d.Trouble)
	return texts
}

func roleName(role plan.Role) string {
	if role == plan.ControlPlane {
		return "control plane"
	}
	return "worker"
}

func describeLeave(role plan.Role, disposal Disposal) string {
	steps := "drain, "
	if role == plan.ControlPlane {
		steps += "leave etcd, "
	}
	return "leave (" + steps + "delete the Node, " + map[Disposal]string{
		ShutDown: "delete the machine", Reset: "wipe the machine", KeepData: "erase the machine's config and keep its data",
	}[disposal] + ")"
}

func describeNode(old, want RolloutRequest, before, after cluster.Node, known comparisons) []string {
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

func (known comparisons) changes(before, after cluster.Node) ([]string, error) {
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

func describeConfig(before, after cluster.Node, known comparisons, explained []string, pace string) string {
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
		return fmt.Sprintf("change %s (drain and reboot, %s)", listFew(paths, describedPaths), pace)
	default:
		return fmt.Sprintf("change %s (live)", listFew(paths, describedPaths))
	}
}
