// Package realtalos takes one cluster on real Talos through its life, while pods serve and a client writes.
package realtalos

import (
	"slices"
	"testing"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/s3"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestMain(m *testing.M) {
	lab.Main(m, slices.Concat(stack.ClientTools(), s3.Tools(), []tools.Tool{talos.Files})...)
}

// TestRealTalos starts with one control plane. The chapters from the API servers' restart to the power cut need the
// three that "one control plane becomes three" leaves.
func TestRealTalos(t *testing.T) {
	create(t).tell(t, []chapter{
		{"no change", noChange},
		{"one control plane becomes three", scaleOut},
		{"a live change restarts the API servers", restartAPIServers},
		{"a worker is added and another removed", swapWorker},
		{"a change reboots", reboot},
		{"a refusal is final", refusedUpgrade},
		{"Kubernetes is upgraded", upgradeKubernetes},
		{"a power cut", powerCut},
		{"three become one", scaleIn},
		{"backup, loss and restore", restore},
		{"destroy", destroy},
	})
}

type chapter struct {
	name string
	run  func(*testing.T, *cluster)
}

func (c *cluster) tell(t *testing.T, chapters []chapter) {
	for _, chapter := range chapters {
		// A gap that was too long leaves a cluster that can go on. A chapter that was cut short does not.
		cutShort := false
		t.Run(chapter.name, func(t *testing.T) {
			cutShort = true
			chapter.run(t, c)
			cutShort = false
		})
		if cutShort {
			return
		}
	}
}
