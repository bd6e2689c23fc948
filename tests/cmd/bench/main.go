// Command bench measures the package in the lab, and prints each figure beside its baseline or floor.
// docs/performance.md has the method. A missed target is reported, and does not fail the run.
package main

import (
	"flag"
	"log"
	"regexp"
	"slices"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

type measure string

const (
	up        measure = "up"
	unchanged measure = "unchanged"
	preview   measure = "preview"
	kill      measure = "kill"
	vip       measure = "vip"
	rolling   measure = "rolling"
	balancer  measure = "balancer"
)

var measures = []measure{up, unchanged, preview, kill, rolling, vip, balancer}

// nodes says what a measure's figures come from.
func (m measure) nodes() string {
	switch m {
	case preview:
		return "no nodes"
	case vip, balancer:
		return machine.Real.String()
	default:
		return machine.StandIn.String()
	}
}

// patience is the limit of any wait for a cluster.
const patience = 10 * time.Minute

// bench is one run.
type bench struct {
	report

	selected  *regexp.Regexp
	delays    openstack.Delays
	discovery bool
}

func main() {
	b := &bench{selected: regexp.MustCompile("")}
	flag.Func("run", "take only the measures that match this `regexp`", func(pattern string) (err error) {
		b.selected, err = regexp.Compile(pattern)
		return err
	})
	flag.DurationVar(&b.delays.Balancer, "balancer", 90*time.Second, "how long a load balancer takes to build")
	flag.DurationVar(&b.delays.Boot, "boot", 45*time.Second, "how long a server takes to boot")
	flag.DurationVar(&b.delays.BalancerWrite, "write", 3*time.Second, "how long a write locks a load balancer")
	flag.BoolVar(&b.discovery, "discovery", true, "whether stand-in nodes reach the discovery service, as Talos does by default")
	flag.Parse()
	if !b.takes(measures...) {
		log.Fatalf("%q matches none of the measures %v", b.selected, measures)
	}
	demo.Main(b.run, b.tools()...)
}

// takes reports whether any of the measures is selected.
func (b *bench) takes(some ...measure) bool {
	return slices.ContainsFunc(some, func(m measure) bool { return b.selected.MatchString(string(m)) })
}

func (b *bench) needsCloud() bool { return b.takes(up, unchanged, kill, rolling) }

func (b *bench) tools() []tools.Tool {
	needs := stack.Tools()
	if b.takes(preview) {
		needs = append(needs, instantOpenStack, dryHatalos)
	}
	if b.needsCloud() {
		needs = append(needs, openstack.Services, openstack.Plugin, openTofu, tofuProvider)
	}
	if b.takes(vip, balancer) {
		needs = append(needs, talos.Files)
	}
	if b.takes(balancer) {
		needs = append(needs, openstack.Services, openstack.Plugin)
	}
	return needs
}

func (b *bench) run(t lab.T) {
	defer b.print()
	if b.takes(vip) {
		b.measureVIP(t)
	}
	if b.takes(balancer) {
		b.measureBalancer(t)
	}
	l := lab.New(t)
	if b.takes(preview) {
		b.measurePreviews(t, l)
	}
	if b.needsCloud() {
		b.measureOctavia(t, l, openstack.Start(t, l))
	}
}

// example returns a stack that runs with Go's default garbage collection, as a user's does.
func example(t lab.T, l *lab.Lab, name string) *stack.Stack {
	s := stack.FromExample(t, l, name)
	s.Env = append(s.Env, defaultGC)
	return s
}

// defaultGC undoes the lab's own setting.
const defaultGC = "GOGC="
