// Package octavia_test runs hatalos on OpenStack: the lab's, or with HATALOS_REAL_CLOUD the one that OS_CLOUD names.
package octavia_test

import (
	"os"
	"testing"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var realCloud = os.Getenv("HATALOS_REAL_CLOUD") != ""

var endpointCheckProgram = tools.Checkout{Name: "endpointcheck", Dir: "tests/octavia/endpointcheck"}

func TestMain(m *testing.M) {
	if realCloud {
		lab.MainOnHost(m, append(stack.ClientTools(), openstack.Plugin, endpointCheckProgram)...)
	}
	lab.Main(m, stack.Tools(openstack.Services, openstack.Plugin, tools.KubernetesPlugin, endpointCheckProgram, cloudController)...)
}

// TestOctavia runs its scenarios in one project. Each destroys what it made, and the project must end as it began.
func TestOctavia(t *testing.T) {
	c := connect(t)
	before := c.contents(t)
	t.Cleanup(func() { c.requireContents(t, before) })

	for _, scenario := range []struct {
		name string
		run  func(*testing.T, *cloud)
	}{
		{"Handover", testHandover},
		{"DayTwo", testDayTwo},
		{"AllowList", testAllowList},
		{"VIP", testVIP},
		{"Direct", testDirect},
		{"Private", testPrivate},
		{"ByHand", testByHand},
		{"Pools", testPools},
		{"Interrupted", testInterrupted},
		{"Image", testImage},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			if !realCloud { // One cluster at a time fits a small quota.
				t.Parallel()
			}
			scenario.run(t, c)
		})
	}
}
