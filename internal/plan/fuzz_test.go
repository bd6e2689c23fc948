package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// FuzzParsers gives one text to every parser at once. Whatever they let through must be safe in a name or a file.
func FuzzParsers(f *testing.F) {
	for _, seed := range []string{
		"v1.12.6-rc.1", "10.5.0.9/24", "[fd00::1]", "*.Example.com.", "a=b:NoSchedule", "90d", "general-2", "52-54-00-12-34-56",
		"/dev/sda", "/dev/sda\n---", "https://factory.example/a b", "a\nb: c", "\ufeffa",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, platform := range []plan.Platform{plantest.Metal, plantest.Cloud} {
			one, list, texts := input.Of(text), input.ListOf(text), []string{text}
			var problems problem.List
			c := plan.Build(&problems, plan.Request{
				ResourceName: text, TalosVersion: text, KubernetesVersion: text, NodeCIDRs: list, PodCIDRs: list, ServiceCIDRs: list,
				Schematic: plan.SchematicRequest{Extensions: texts}, ImageFactory: text, Lifecycle: plan.LifecycleRequest{NodeTimeout: text},
				Endpoint: plan.EndpointRequest{VIP: one, DNSName: one, ExtraSANs: list, TalosCIDRs: list, BootstrapVia: text},
				Workers: []plan.PoolRequest{{
					Name: text, Count: 1, Retired: texts, Taints: texts, Labels: map[string]string{text: text},
					Machines: []plan.MachineRequest{{Address: one, Hostname: text, MAC: text, InstallDisk: text}},
				}},
			}, platform)

			accepted := slices.Concat(c.Schematic.Contents().Extensions, c.Endpoint.ExtraSANs.Known(), []string{c.Name, c.Endpoint.DNSName.V, c.ImageFactory})
			for _, node := range c.Nodes {
				accepted = append(accepted, node.Hostname)
				for _, taint := range node.Pool.Taints {
					accepted = append(accepted, taint.Key, taint.Value)
				}
				if m := node.Machine; m != nil && !problems.Has(m.Path+".installDisk") {
					accepted = append(accepted, m.InstallDisk, m.MAC)
				}
			}
			for _, value := range accepted {
				assert.NotRegexp(t, `[\p{Cc}\p{Cf}]`, value)
			}
			assert.Positive(t, c.Lifecycle.NodeTimeout)
			for _, p := range problems.Problems {
				assert.NotContains(t, p.String(), "\n")
			}
		}
	})
}
