package observe_test

import (
	"strings"
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func workerText(more string) string { return scene.ConfigText(plan.Worker, "1.33.4", more) }

func worker(s *scene.Scene) *observe.Node { return s.Nodes[3] }

func holds(s *scene.Scene, text string) { worker(s).Report.Config = s.Parse(text) }

func wants(s *scene.Scene, text string) { worker(s).Config, worker(s).Desired = text, s.Parse(text) }

func wantsTalos(s *scene.Scene, version string) {
	s.Want.TalosVersion, s.TalosVersion = version, semver.MustParse(version)
	for _, n := range s.Nodes[:3] {
		n.Report.Talos = s.TalosVersion
	}
}

// refreshed records what a refresh would.
func refreshed(s *scene.Scene) {
	s.Refreshing = true
	for _, n := range s.MustSurvey().Nodes {
		s.Past.Drift = append(s.Past.Drift, n.Drift)
	}
	s.Refreshing = false
}

func TestOnlyWhatWasAnnouncedIsDone(t *testing.T) {
	const byHand = "sysctls: {a: b}"
	sealed := func(stack string, revision int) string {
		return liveconfig.Seal{Stack: stack, Revision: revision}.On(workerText(byHand))
	}
	runs := func(s *scene.Scene, version string) { worker(s).Report.Talos = semver.MustParse(version) }
	wiped := func(s *scene.Scene) { worker(s).Report, worker(s).Blank = nil, true }
	for name, test := range map[string]struct {
		edit func(*scene.Scene)
		want string
	}{
		"an edit of the program": {func(s *scene.Scene) { wants(s, workerText(byHand)) }, "configure w-4"},
		"a patch by hand":        {func(s *scene.Scene) { holds(s, workerText(byHand)) }, "w-4: differs in machine.sysctls; set that as the program has it (live)"},
		"one that the program has taken over": {func(s *scene.Scene) {
			holds(s, workerText(byHand))
			wants(s, workerText(byHand))
		}, "done"},
		"one beside the program's edit": {func(s *scene.Scene) {
			holds(s, workerText(byHand))
			wants(s, workerText("sysctls: {c: d}"))
		}, "w-4: differs in machine.sysctls.a;"},
		"one that a refresh has seen": {func(s *scene.Scene) {
			holds(s, workerText(byHand))
			refreshed(s)
		}, "configure w-4"},
		"another after that refresh": {func(s *scene.Scene) {
			holds(s, workerText(byHand))
			refreshed(s)
			holds(s, workerText(byHand+", env: {A: b}"))
		}, "differs in machine.env, machine.sysctls; set that as the program has it (drain and reboot)"},
		"what an interrupted run left":     {func(s *scene.Scene) { holds(s, sealed("ours", 5)) }, "configure w-4"},
		"that, edited by hand":             {func(s *scene.Scene) { holds(s, strings.Replace(sealed("ours", 5), "a: b", "a: c", 1)) }, "differs in"},
		"another stack's config":           {func(s *scene.Scene) { holds(s, sealed("theirs", 5)) }, "differs in"},
		"an old config, sent again":        {func(s *scene.Scene) { holds(s, sealed("ours", 4)) }, "differs in"},
		"a config that the state has lost": {func(s *scene.Scene) { holds(s, sealed("ours", 6)) }, "differs in"},

		"an upgrade":         {func(s *scene.Scene) { wantsTalos(s, "1.11.7") }, "upgrade w-4"},
		"an upgrade by hand": {func(s *scene.Scene) { runs(s, "1.11.7") }, "w-4: runs Talos 1.11.7; install 1.11.6 (drain and reboot)"},
		"one that the program's passes": {func(s *scene.Scene) {
			runs(s, "1.11.7")
			wantsTalos(s, "1.11.8")
		}, "upgrade w-4"},
		"one that has passed the program's": {func(s *scene.Scene) {
			runs(s, "1.11.8")
			wantsTalos(s, "1.11.7")
		}, "runs Talos 1.11.8; install 1.11.7"},
		"an unfinished upgrade, undone": {func(s *scene.Scene) {
			runs(s, "1.11.7")
			holds(s, liveconfig.Seal{Stack: "ours", Revision: 5, Running: machineconfig.EmptySchematic + ":v1.11.7"}.On(workerText("")))
		}, "upgrade w-4"},
		"a new cluster's machine with an older Talos on its disk": {func(s *scene.Scene) {
			s.Past.Last = nil
			runs(s, "1.11.5")
			holds(s, liveconfig.Seal{Stack: "ours", Revision: 5}.On(workerText("")))
		}, "upgrade w-4"},
		"extensions by hand": {func(s *scene.Scene) { worker(s).Report.Schematic = "other" }, "w-4: runs other extensions"},
		"a kubelet that has passed the program's": {func(s *scene.Scene) {
			holds(s, scene.ConfigText(plan.Worker, "1.33.9", ""))
			wants(s, scene.ConfigText(plan.Worker, "1.33.5", ""))
		}, "differs in machine.kubelet.image"},

		"a wiped machine": {wiped, "w-4: is in maintenance mode"},
		"that, and a trigger": {func(s *scene.Scene) {
			wiped(s)
			s.Want.Trigger = "now"
		}, "join w-4"},
		"a node that no program had": {(*scene.Scene).AddLeavingWorker, "w-9: is not in the program; leave (drain"},
		"one from an unfinished run": {func(s *scene.Scene) {
			s.AddLeavingWorker()
			s.Want.Revision += 2
		}, "remove w-9"},
		"another stack's on metal, after an unfinished run": {func(s *scene.Scene) {
			s.AddLeavingWorker()
			s.Want.Revision, s.Access.Metal = s.Want.Revision+2, true
		}, "w-9: is not in the program"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.New(t)
			test.edit(s)
			assert.Contains(t, next(s), test.want)
		})
	}
}
