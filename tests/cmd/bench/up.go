package main

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// The targets for a first `pulumi up`, as multiples of the floor and of the baseline.
const (
	floorTarget    = 1.15
	baselineTarget = 0.7
)

const buildType, importedType = "hatalos:index:BalancerBuild", "hatalos:index:BalancerImported"

// creation is a first `pulumi up`.
type creation struct {
	// took runs from the command's start until its kubeconfig has shown every node Ready.
	took time.Duration
	// spans are in the order in which they began.
	spans []*span
}

// span is when a resource was being created, from the command's start.
type span struct {
	token        string
	began, ended time.Duration
}

// timeUp stamps the engine's events as they come, since their own times are in whole seconds.
func timeUp(t lab.T, s *stack.Stack) creation {
	var c creation
	byURN, seen := map[string]*span{}, 0
	start, run := time.Now(), s.Start(t, "up")
	for finished := false; !finished; time.Sleep(50 * time.Millisecond) {
		finished = run.Finished()
		events := run.Events()
		for _, event := range events[seen:] {
			if e := event.ResourcePreEvent; e != nil && !e.Planning {
				byURN[e.Metadata.URN] = &span{token: e.Metadata.Type, began: time.Since(start)}
				c.spans = append(c.spans, byURN[e.Metadata.URN])
			}
			if e := event.ResOutputsEvent; e != nil && !e.Planning && byURN[e.Metadata.URN] != nil {
				byURN[e.Metadata.URN].ended = time.Since(start)
			}
		}
		seen = len(events)
	}
	result := run.Wait(t)
	require.NoError(t, result.Err, result.Output)
	c.took = result.Took + awaitReadyNodes(t, s.Cluster(t))
	return c
}

func (c creation) spansOf(prefix string) []*span {
	return slices.DeleteFunc(slices.Clone(c.spans), func(s *span) bool { return !strings.HasPrefix(s.token, prefix) })
}

func (b *bench) reportUp(c creation, baseline time.Duration) {
	// Octavia builds a load balancer with its parts in the time of a bare one and one write. Machines can boot meanwhile.
	d := b.delays
	floor := max(d.Balancer+d.BalancerWrite, d.Boot)
	ofFloor, ofBaseline := c.took.Seconds()/floor.Seconds(), c.took.Seconds()/baseline.Seconds()

	balancer, imported := c.spansOf(buildType)[0], c.spansOf(importedType)[0]
	lines := []string{
		figure("hatalos", "%s", seconds(c.took)),
		target(ofFloor <= floorTarget, "floor", "%s; hatalos takes %.2f times that, and the target is %.2f", seconds(floor), ofFloor, floorTarget),
		figure("", "= max(balancer %s + one write %s, boot %s)", seconds(d.Balancer), seconds(d.BalancerWrite), seconds(d.Boot)),
		target(ofBaseline <= baselineTarget, "baseline: the guides' order, with OpenTofu",
			"%s; hatalos takes %.2f times that, and the target is %.2f", seconds(baseline), ofBaseline, baselineTarget),
		figure("critical path: start-up and preview", "%s", seconds(c.spans[0].began)),
		figure("  secrets, network and ports", "%s", seconds(balancer.began-c.spans[0].began)),
		figure("  the balancer", "%s", seconds(balancer.ended-balancer.began)),
		figure("  its imports", "%s", seconds(imported.ended-balancer.ended)),
		figure("  the rest", "%s", seconds(c.took-imported.ended)),
	}
	for _, step := range []string{"Bootstrap", "Rollout", "EndpointCheck"} {
		s := c.spansOf("hatalos:index:" + step)[0]
		lines = append(lines, figure(step, "from %s to %s", seconds(s.began), seconds(s.ended)))
	}
	b.add(up, "From nothing to a kubeconfig that shows 3 + 2 Ready nodes, behind Octavia", lines...)
}
