package main

import (
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const unchangedTarget = 5 * time.Second

// providersAlone starts the plugins that a cluster on OpenStack uses, and asks nothing of them.
const providersAlone = `
name: providers
runtime: yaml
resources:
  hatalos: {type: "pulumi:providers:hatalos"}
  openstack: {type: "pulumi:providers:openstack"}
  talos: {type: "pulumi:providers:talos"}
`

func (b *bench) measureUnchanged(t lab.T, l *lab.Lab, cloud *openstack.Cloud, s *stack.Stack, clients *lab.Cluster, baseline time.Duration) {
	demo.Sayf("pulumi up with nothing to change")
	empty := stack.FromYAML(t, l, providersAlone)
	empty.Env = append(append(empty.Env, defaultGC), cloud.Env()...)
	empty.Up(t)
	startUp := median(func() time.Duration { return empty.Up(t, "--expect-no-changes").Took })

	connections := countConnections(t)
	took := median(func() time.Duration { return s.Up(t, "--expect-no-changes").Took })
	calls := connections()
	clients.MustKubectl(t, "get", "--raw", "/readyz")
	require.Greater(t, connections(), calls, "the counter must see a call")

	b.add(unchanged, "`pulumi up` with nothing to change, 3 + 2 nodes; each time is the median of three",
		figure("hatalos", "%s", seconds(took)),
		target(took-startUp < unchangedTarget, "floor: the providers' start-up", "%s; hatalos takes %s more, and the target is under %s",
			seconds(startUp), seconds(took-startUp), unchangedTarget),
		target(calls == 0, "connections to nodes", "%d", calls),
		figure("baseline: `tofu apply`, which refreshes", "%s", seconds(baseline)))
}

// countConnections has the kernel count the operator's attempts to connect to either API, at any address.
func countConnections(t lab.T) (read func() int) {
	nft := func(commands string) []byte {
		out, err := exec.CommandContext(t.Context(), "nft", commands).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return out
	}
	nft(`add table inet bench; add chain inet bench calls { type filter hook output priority 0; }; ` +
		`add rule inet bench calls tcp dport { 6443, 50000 } tcp flags & (syn | ack) == syn counter`)
	return func() int {
		match := regexp.MustCompile(`packets (\d+)`).FindSubmatch(nft("list table inet bench"))
		require.NotNil(t, match)
		count, err := strconv.Atoi(string(match[1]))
		require.NoError(t, err)
		return count
	}
}
