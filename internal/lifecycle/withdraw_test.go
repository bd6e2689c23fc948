package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/blang/semver"
	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func TestClientsAreTurnedAwayBeforeAnAPIServerRestarts(t *testing.T) {
	const flag, vip = "apiServer: {extraArgs: {v: '2'}, ", "network: {interfaces: [{interface: eth0, vip: {ip: 10.0.0.100}}]}"
	for name, test := range map[string]struct {
		kind    plan.Kind
		setting string
		// starting is the number of a control plane whose API server is not ready, or zero.
		starting int
		// sharing is how many control planes have the VIP in their config, and holder is the number of the one that holds it.
		sharing, holder int
		want            precaution
	}{
		"a new flag":                     {kind: plan.Octavia, setting: flag, want: leavePool},
		"a new SAN":                      {kind: plan.NLB, setting: "apiServer: {certSANs: [a.example], ", want: leavePool},
		"the scheduler's config":         {kind: plan.NLB, setting: "scheduler: {extraArgs: {v: '2'}}, apiServer: {", want: leavePool},
		"the controller manager's flags": {kind: plan.NLB, setting: "controllerManager: {extraArgs: {v: '2'}}, apiServer: {"},
		"a repair does not wait":         {kind: plan.Octavia, setting: flag, starting: 1},
		"too few others serve":           {kind: plan.Octavia, setting: flag, starting: 2},
		"the VIP's holder":               {kind: plan.VIP, setting: flag, sharing: 3, holder: 1, want: passVIP},
		"another holds the VIP":          {kind: plan.VIP, setting: flag, sharing: 3, holder: 2},
		"no other would take the VIP":    {kind: plan.VIP, setting: flag, sharing: 1, holder: 1},
		"its only heir does not serve":   {kind: plan.VIP, setting: flag, sharing: 2, holder: 1, starting: 2},
	} {
		s := newScene(t)
		s.access.Kind, s.access.InternalURL = test.kind, "https://10.0.0.100:6443"
		if test.starting > 0 {
			s.view.mirrors[test.starting-1].Metadata.Annotations["version"] = "1"
		}
		for i, rec := range s.records[:test.sharing] {
			rec.Config = configText(plan.ControlPlane, "1.33.4", vip)
			rec.report.Config, rec.holdsVIP = s.parse(rec.Config), i+1 == test.holder
		}

		found := s.survey()
		first := found.nodes[s.records[0].Address]
		next := s.parse(strings.Replace(first.Config, "apiServer: {", test.setting, 1))
		assert.Equal(t, test.want, s.precautionFor(found, first, next), name)
	}
}

func TestWhichTalosKeepsItsPlaceInTheElection(t *testing.T) {
	for version, want := range map[string]bool{
		"1.9.5": true, "1.12.10": true, "1.12.11": false, "1.13.0-beta.1": true, "1.13.7": true, "1.13.8": false, "1.14.0": false,
	} {
		assert.Equal(t, want, keepsItsPlace(semver.MustParse(version)), version)
	}
}

func TestAKubeletWithNewSettingsMustHaveRestarted(t *testing.T) {
	report := func(settings string, started int64) *probe.Report {
		return &probe.Report{Kubelet: probe.Kubelet{Up: true, Settings: settings, Started: time.Unix(started, 0)}}
	}
	assert.True(t, kubeletIsDue(report("1", 5), report("2", 5)))
	assert.False(t, kubeletIsDue(report("1", 5), report("2", 9)))
	assert.False(t, kubeletIsDue(report("1", 5), report("1", 5)))
}
