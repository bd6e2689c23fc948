package act

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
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
		"a new flag":                     {kind: plan.Kind{Balanced: true}, setting: flag, want: leavePool},
		"a new SAN":                      {kind: plan.Kind{Balanced: true}, setting: "apiServer: {certSANs: [a.example], ", want: leavePool},
		"the scheduler's config":         {kind: plan.Kind{Balanced: true}, setting: "scheduler: {extraArgs: {v: '2'}}, apiServer: {", want: leavePool},
		"the controller manager's flags": {kind: plan.Kind{Balanced: true}, setting: "controllerManager: {extraArgs: {v: '2'}}, apiServer: {"},
		"a repair does not wait":         {kind: plan.Kind{Balanced: true}, setting: flag, starting: 1},
		"too few others serve":           {kind: plan.Kind{Balanced: true}, setting: flag, starting: 2},
		"the VIP's holder":               {kind: plan.VIP, setting: flag, sharing: 3, holder: 1, want: passVIP},
		"another holds the VIP":          {kind: plan.VIP, setting: flag, sharing: 3, holder: 2},
		"no other would take the VIP":    {kind: plan.VIP, setting: flag, sharing: 1, holder: 1},
		"its only heir does not serve":   {kind: plan.VIP, setting: flag, sharing: 2, holder: 1, starting: 2},
	} {
		s := scene.New(t)
		s.Access.Kind, s.Access.InternalURL = test.kind, "https://10.0.0.100:6443"
		if test.starting > 0 {
			s.View.Mirrors[fmt.Sprint("kube-apiserver-cp-", test.starting)].Annotations["version"] = "1"
		}
		for i, n := range s.Nodes[:test.sharing] {
			n.Config = scene.ConfigText(plan.ControlPlane, "1.33.4", vip)
			n.Report.Config, n.HoldsVIP = s.Parse(n.Config), i+1 == test.holder
		}

		found := s.MustSurvey()
		first := found.Nodes[s.Nodes[0].Address]
		next := s.Parse(strings.Replace(first.Config, "apiServer: {", test.setting, 1))
		assert.Equal(t, test.want, New(s.Observer).precautionFor(found, first, next), name)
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

func TestTheVIPMovesBeforeItsHoldersKubeletRestarts(t *testing.T) {
	const vip = "network: {interfaces: [{interface: eth0, vip: {ip: 10.0.0.100}}]}"
	s := scene.New(t)
	s.Access.Kind, s.Access.InternalURL = plan.VIP, "https://10.0.0.100:6443"
	for i, n := range s.Nodes[:3] {
		n.Config = scene.ConfigText(plan.ControlPlane, "1.33.4", vip)
		n.Report.Config, n.HoldsVIP = s.Parse(n.Config), i == 0
	}
	found := s.MustSurvey()
	for i, want := range []precaution{passVIP, noPrecaution} {
		next := s.Parse(strings.Replace(s.Nodes[i].Config, "kubelet:v1.33.4", "kubelet:v1.34.3", 1))
		assert.Equal(t, want, New(s.Observer).precautionFor(found, s.Nodes[i], next))
	}

	paused, err := s.Nodes[0].Report.Config.Paused()
	require.NoError(t, err)
	assert.True(t, s.Parse(paused).SharesVIP(netip.MustParseAddr("10.0.0.100")), "a pause must not move the VIP")
	assert.Regexp(t, `(?s)kind: NetworkRuleConfig.*- 6443.*subnet: 127.0.0.1/32`, paused)
}
