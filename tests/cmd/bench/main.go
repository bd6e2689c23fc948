// Command bench measures the package in the lab, and prints each figure beside its baseline or floor.
// docs/performance.md has the method. A missed target is reported, and does not fail the run.
package main

import (
	"flag"
	"log"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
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
)

var measures = []measure{up, unchanged, preview, kill, vip, rolling}

// patience is the limit of any wait for a cluster.
const patience = 10 * time.Minute

// bench is one run.
type bench struct {
	report

	selected *regexp.Regexp
	delays   openstack.Delays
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
	return needs
}

func (b *bench) run(t lab.T) {
	defer b.print()
	l := lab.New(t)

	// These overlap, as none depends on the load: one counts processor time, and one waits for a lease to run out.
	var cloud *openstack.Cloud
	var untimed sync.WaitGroup
	if b.takes(preview) {
		untimed.Go(func() { b.measurePreviews(t, l) })
	}
	if b.takes(vip) {
		untimed.Go(func() { b.measureVIP(t, l) })
	}
	if b.needsCloud() {
		untimed.Go(func() { cloud = openstack.Start(t, l) })
	}
	untimed.Wait()

	if cloud != nil {
		b.measureOctavia(t, l, cloud)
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
