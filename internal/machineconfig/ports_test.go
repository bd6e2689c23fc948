package machineconfig_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

func TestAPatchThatNeedsAShutPortNamesTheRule(t *testing.T) {
	for patch, rule := range map[string]plan.RuleRequest{
		"machine: {network: {kubespan: {enabled: true}}}":                                                  {Ports: "51820", Protocol: "udp"},
		"cluster: {network: {cni: {name: none}}}":                                                          {Ports: "8472", Protocol: "udp"},
		"cluster: {scheduler: {extraArgs: {bind-address: 0.0.0.0}}}":                                       {Ports: "10259", Protocol: "tcp"},
		"cluster: {controllerManager: {extraArgs: {bind-address: 0.0.0.0}}}":                               {Ports: "10257", Protocol: "tcp"},
		"cluster: {etcd: {extraArgs: {listen-metrics-urls: 'http://127.0.0.1:2391,http://0.0.0.0:2381'}}}": {Ports: "2381", Protocol: "tcp"},
	} {
		warnings := func(rules ...plan.RuleRequest) string {
			req, problems := plantest.CloudRequest(), problem.List{}
			req.ControlPlanes[0].Patches, req.Rules = input.ListOf(patch), rules
			machineconfig.Trial(&problems, plantest.Build(t, req, plantest.Cloud), talosversion.NewestContract)
			require.NoError(t, problems.Err())
			return fmt.Sprint(problems.Warnings)
		}
		assert.Contains(t, warnings(), fmt.Sprintf(`{ports: "%s", protocol: %s, sources: [nodes]}`, rule.Ports, rule.Protocol))
		rule.Sources = input.ListOf("nodes")
		assert.NotContains(t, warnings(rule), plan.RulesPath, patch)
	}
}
