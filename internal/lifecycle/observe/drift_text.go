package observe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/brief"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// DescribeDrift says how nodes have drifted, and what a rollout of want does about it.
func DescribeDrift(drift []Drift, want desired.Cluster) string {
	var all brief.Groups
	for _, d := range drift {
		for _, text := range d.describe(want) {
			all.Add(d.Name, text)
		}
	}
	return strings.Join(all.Lines(), "\n")
}

func (d Drift) describe(want desired.Cluster) (texts []string) {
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
	say(len(frozen) > 0, "has its own %s, which is never overwritten; the program must agree with it", brief.Paths(frozen))
	say(len(frozen) == 0 && len(d.Paths) > 0, "differs in %s; set that as the program has it (%s)", brief.Paths(d.Paths), how)

	i := slices.IndexFunc(want.Nodes, func(node desired.Node) bool { return node.Address == d.Address })
	listed := i >= 0
	otherSchematic := listed && d.Talos != "" && d.Schematic != want.InstallerOf(want.Nodes[i]).Schematic && !want.KeepsSchematic(want.Nodes[i])
	say(otherSchematic, "runs other extensions; install the program's (drain and reboot)")
	say(d.Talos != "" && d.Talos != want.TalosVersion, "runs Talos %s; install %s (drain and reboot)", d.Talos, want.TalosVersion)

	say(d.Unlisted && !listed, "is not in the program; %s", want.Disposal.Describe(d.Role))
	say(d.Blank && listed, "is in maintenance mode; install it again")
	say(d.LeftEtcd && listed, "has left etcd; reboot it to join again")
	say(d.Untidy && listed, "its Node is missing or was edited; correct that")
	say(d.Trouble != "" && listed, "is not healthy (%s); a rollout would wait for it", d.Trouble)
	return texts
}

// DriftError says that a rollout stopped, since nodes are not as its preview took them to be.
type DriftError struct {
	Drift []Drift
	want  desired.Cluster
}

func (e *DriftError) Error() string {
	return "the deployment stopped, since it would do what its preview did not say:\n" + DescribeDrift(e.Drift, e.want) +
		"\nRun `pulumi up --refresh` to see that in the preview and go ahead, or first put into the program what should stay"
}

// DriftError explains a step that stops the rollout.
func (o *Observer) DriftError(s *Survey, step planner.Step) error {
	e := &DriftError{want: o.Want}
	for _, n := range step.Nodes {
		e.Drift = append(e.Drift, s.Nodes[n.Address].Drift)
	}
	return e
}
