package lifecycle

import (
	"strings"
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func workerText(more string) string { return configText(plan.Worker, "1.33.4", more) }

func (s *scene) worker() *record { return s.records[3] }

func (s *scene) holds(text string) { s.worker().report.Config = s.parse(text) }

func (s *scene) wants(text string) { s.worker().Config, s.worker().today = text, s.parse(text) }

func (s *scene) wantsTalos(version string) {
	s.want.TalosVersion, s.talosVersion = version, semver.MustParse(version)
	for _, rec := range s.records[:3] {
		rec.report.Talos = s.talosVersion
	}
}

// refreshed records what [Observe] would.
func (s *scene) refreshed() {
	s.observing = true
	for _, n := range s.survey().nodes {
		s.past.Drift = append(s.past.Drift, n.drift)
	}
	s.observing = false
}

func TestOnlyWhatWasAnnouncedIsDone(t *testing.T) {
	const byHand = "sysctls: {a: b}"
	sealed := func(stack string, revision int) string {
		return liveconfig.Seal{Stack: stack, Revision: revision}.On(workerText(byHand))
	}
	runs := func(s *scene, version string) { s.worker().report.Talos = semver.MustParse(version) }
	wiped := func(s *scene) { s.worker().report, s.worker().blank = nil, true }
	for name, test := range map[string]struct {
		edit func(*scene)
		want string
	}{
		"an edit of the program": {func(s *scene) { s.wants(workerText(byHand)) }, "configure w-4"},
		"a patch by hand":        {func(s *scene) { s.holds(workerText(byHand)) }, "w-4: differs in machine.sysctls; set that as the program has it (live)"},
		"one that the program has taken over": {func(s *scene) {
			s.holds(workerText(byHand))
			s.wants(workerText(byHand))
		}, "done"},
		"one beside the program's edit": {func(s *scene) {
			s.holds(workerText(byHand))
			s.wants(workerText("sysctls: {c: d}"))
		}, "w-4: differs in machine.sysctls.a;"},
		"one that a refresh has seen": {func(s *scene) {
			s.holds(workerText(byHand))
			s.refreshed()
		}, "configure w-4"},
		"another after that refresh": {func(s *scene) {
			s.holds(workerText(byHand))
			s.refreshed()
			s.holds(workerText(byHand + ", env: {A: b}"))
		}, "differs in machine.env, machine.sysctls; set that as the program has it (drain and reboot)"},
		"what an interrupted run left":     {func(s *scene) { s.holds(sealed("ours", 5)) }, "configure w-4"},
		"that, edited by hand":             {func(s *scene) { s.holds(strings.Replace(sealed("ours", 5), "a: b", "a: c", 1)) }, "differs in"},
		"another stack's config":           {func(s *scene) { s.holds(sealed("theirs", 5)) }, "differs in"},
		"an old config, sent again":        {func(s *scene) { s.holds(sealed("ours", 4)) }, "differs in"},
		"a config that the state has lost": {func(s *scene) { s.holds(sealed("ours", 6)) }, "differs in"},

		"an upgrade":         {func(s *scene) { s.wantsTalos("1.11.7") }, "upgrade w-4"},
		"an upgrade by hand": {func(s *scene) { runs(s, "1.11.7") }, "w-4: runs Talos 1.11.7; install 1.11.6 (drain and reboot)"},
		"one that the program's passes": {func(s *scene) {
			runs(s, "1.11.7")
			s.wantsTalos("1.11.8")
		}, "upgrade w-4"},
		"one that has passed the program's": {func(s *scene) {
			runs(s, "1.11.8")
			s.wantsTalos("1.11.7")
		}, "runs Talos 1.11.8; install 1.11.7"},
		"an unfinished upgrade, undone": {func(s *scene) {
			runs(s, "1.11.7")
			s.holds(liveconfig.Seal{Stack: "ours", Revision: 5, Running: machineconfig.EmptySchematic + ":v1.11.7"}.On(workerText("")))
		}, "upgrade w-4"},
		"a new cluster's machine with an older Talos on its disk": {func(s *scene) {
			s.past.Last = nil
			runs(s, "1.11.5")
			s.holds(liveconfig.Seal{Stack: "ours", Revision: 5}.On(workerText("")))
		}, "upgrade w-4"},
		"extensions by hand": {func(s *scene) { s.worker().report.Schematic = "other" }, "w-4: runs other extensions"},
		"a kubelet that has passed the program's": {func(s *scene) {
			s.holds(configText(plan.Worker, "1.33.9", ""))
			s.wants(configText(plan.Worker, "1.33.5", ""))
		}, "differs in machine.kubelet.image"},

		"a wiped machine": {wiped, "w-4: is in maintenance mode"},
		"that, and a trigger": {func(s *scene) {
			wiped(s)
			s.want.Trigger = "now"
		}, "join w-4"},
		"a node that no program had": {(*scene).addLeavingWorker, "w-9: is not in the program; leave (drain"},
		"one from an unfinished run": {func(s *scene) {
			s.addLeavingWorker()
			s.want.Revision += 2
		}, "remove w-9"},
		"another stack's on metal, after an unfinished run": {func(s *scene) {
			s.addLeavingWorker()
			s.want.Revision, s.access.Metal = s.want.Revision+2, true
		}, "w-9: is not in the program"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			test.edit(s)
			assert.Contains(t, s.next(), test.want)
		})
	}
}

func TestAKeyThatRestsOnTheConfigIsNotErased(t *testing.T) {
	const volume = "---\n{apiVersion: v1alpha1, kind: UserVolumeConfig, name: data, " +
		"encryption: {provider: luks2, keys: [{slot: 0, nodeID: {}, lockToState: true}]}}\n"
	s := newScene(t)
	s.addLeavingWorker()
	assert.NoError(t, s.survey().checkLockedVolumes())

	s.records[4].report.Config = s.parse(workerText("") + volume)
	assert.ErrorContains(t, s.survey().checkLockedVolumes(), "kubectl annotate node w-9")

	s.view.nodes[4].Metadata.Annotations[discardAnnotation] = "true"
	assert.NoError(t, s.survey().checkLockedVolumes())
}
