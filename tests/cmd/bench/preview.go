package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	fewWorkers, manyWorkers = 50, 500

	cpuTarget    = 3 * time.Second
	metalTarget  = 10 * time.Second
	memoryTarget = 500 * megabyte
	growthTarget = 12

	megabyte = 1e6
)

// Stand-ins with which the engine writes the state of a cluster that is too large for the lab to run.
var (
	instantOpenStack = tools.Checkout{Name: "instant-openstack", Dir: "tests/cmd/bench/instant-openstack"}
	dryHatalos       = tools.Checkout{Name: "dry-hatalos", Dir: "tests/cmd/bench/dry-hatalos"}
)

// A first preview renders no config, since it knows no address. The others render every node's.
var previews = [...]string{"of a new stack", "with nothing to change", "of a Talos upgrade"}

// costs are those of a cluster of one size.
type costs struct {
	previews   [len(previews)]usage
	stateBytes int
}

func (b *bench) measurePreviews(t lab.T, l *lab.Lab) {
	demo.Sayf("pulumi preview of %d and %d workers", fewWorkers, manyWorkers)
	few, many := costsOf(t, l, fewWorkers), costsOf(t, l, manyWorkers)
	var lines []string
	for i, name := range previews {
		small, large := few.previews[i], many.previews[i]
		growth := large.cpu.Seconds() / small.cpu.Seconds()
		met := large.cpu < cpuTarget && large.peakBytes < memoryTarget && growth <= growthTarget
		lines = append(lines, target(met, "preview "+name, "%s; %.1f times the CPU of %d workers (%s)", large, growth, fewWorkers, small))
	}
	// Anything linear with a fixed part grows by less than the number of workers does.
	growth := float64(many.stateBytes) / float64(few.stateBytes)
	lines = append(lines, target(growth <= manyWorkers/fewWorkers, "state", "%.1f MB; %.1f times that of %d workers (%.1f MB)",
		float64(many.stateBytes)/megabyte, growth, fewWorkers, float64(few.stateBytes)/megabyte))
	b.add(preview, fmt.Sprintf("The plugin's cost for %d workers; the targets are under %s of CPU and %.0f MB, and %d times the cost of %d",
		manyWorkers, cpuTarget, memoryTarget/megabyte, growthTarget, fewWorkers), lines...)

	used := metalCost(t, l)
	b.add(preview, fmt.Sprintf("The plugin's cost for %d metal machines with a patch each; the target is under %s of CPU", manyWorkers, metalTarget),
		target(used.cpu < metalTarget, "preview of a new stack", "%s", used))
}

// metalCost is that of a first preview, whose program has the secrets and the addresses that the configs need.
func metalCost(t lab.T, l *lab.Lab) usage {
	s := example(t, l, "l2-vip")
	machines := make([]string, manyWorkers)
	for i := range machines {
		machines[i] = fmt.Sprintf("{address: 192.168.%[1]d.%[2]d, configPatches: ['{apiVersion: v1alpha1, kind: LinkConfig, name: eth0, "+
			"addresses: [{address: 192.168.%[1]d.%[2]d/24}]}']}", 11+i/250, 1+i%250)
	}
	s.SetInput(t, "workers.0.machines", "[%s]", strings.Join(machines, ", "))
	s.SetInput(t, "network", "{nodeCidrs: [192.168.10.0/24, 192.168.11.0/24, 192.168.12.0/24], podCidrs: [10.128.0.0/14]}")
	s.SupplySecrets(t, lab.Cluster{}.MustTalosctl(t, "gen", "secrets", "--output-file", "-"))
	return previewUsage(t, l, s)
}

func costsOf(t lab.T, l *lab.Lab, workers int) (c costs) {
	s := example(t, l, "openstack-octavia")
	s.SetInput(t, "workers.0.count", "%d", workers)
	s.SetInput(t, "network.podCidrs", "[10.128.0.0/14]") // The default holds 256 nodes.
	s.SetInput(t, "configPatches", "[%q]", `{machine: {sysctls: {vm.max_map_count: "262144"}}}`)
	plugins := filepath.Join(filepath.Dir(s.Dir), "plugins")
	require.NoError(t, os.Mkdir(plugins, 0o700))
	require.NoError(t, os.Symlink(l.Path(instantOpenStack), filepath.Join(plugins, "pulumi-resource-openstack")))
	s.Env = append(s.Env, "PATH="+plugins+string(os.PathListSeparator)+os.Getenv("PATH"),
		"HATALOS_PLUGIN="+l.Path(tools.Product), "PULUMI_SKIP_CHECKPOINTS=true")
	c.previews[0] = previewUsage(t, l, s)

	dry := filepath.Join(plugins, tools.Product.Name)
	require.NoError(t, os.Symlink(l.Path(dryHatalos), dry))
	s.Up(t, "--skip-preview")
	require.NoError(t, os.Remove(dry))
	c.stateBytes = len(s.Pulumi(t, "stack", "export").Output)
	c.previews[1] = previewUsage(t, l, s, "--expect-no-changes")

	s.SetInput(t, "talosVersion", nextTalos)
	c.previews[2] = previewUsage(t, l, s)
	return c
}

func previewUsage(t lab.T, l *lab.Lab, s *stack.Stack, flags ...string) usage {
	run := s.Start(t, append([]string{"preview"}, flags...)...)
	used := watchUsage(l.Path(tools.Product), s.Dir, run.Finished)
	result := run.Wait(t)
	require.NoError(t, result.Err, strings.TrimSpace(result.Errors()))
	require.Positive(t, used.cpu, "the plugin's process was not seen")
	return used
}
