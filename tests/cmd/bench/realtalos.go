package main

import (
	"net/netip"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// trio is three control planes of real Talos, and what differs between their platforms.
type trio struct {
	*stack.Stack

	measure measure
	// victim picks the control plane whose loss costs most.
	victim func(*lab.Cluster) *fabric.Machine
	shrink func()
}

func realLab(t lab.T) *lab.Lab {
	l := lab.New(t)
	l.Kind = machine.Real
	return l
}

func (b *bench) measureVIP(t lab.T) {
	l := realLab(t)
	machines := l.Metal("192.168.10.0/24").Boot(t, "192.168.10.11", "192.168.10.12", "192.168.10.13")
	holder := func() *lab.MetalMachine { return lab.HolderOf(t, netip.MustParseAddr("192.168.10.10"), machines) }
	s := example(t, l, "l2-vip")
	b.measureGaps(t, "a VIP", trio{
		Stack: s, measure: vip,
		victim: func(*lab.Cluster) *fabric.Machine { return holder().Machine },
		shrink: func() {
			stays := machines[0]
			if stays == holder() {
				stays = machines[1]
			}
			s.SetInput(t, "controlPlanes.0.machines", "[{address: %s}]", stays.Address)
		},
	})
	for _, m := range machines {
		require.NoError(t, m.PowerOff())
	}
}

func (b *bench) measureBalancer(t lab.T) {
	l := realLab(t)
	cloud := openstack.Start(t, l)
	s := example(t, l, "openstack-octavia")
	s.Env = append(s.Env, cloud.Env()...)
	b.measureGaps(t, "Octavia", trio{
		Stack: s, measure: balancer,
		victim: func(clients *lab.Cluster) *fabric.Machine {
			return findCluster(t, cloud, clients).etcdLeader(t).Machine
		},
		shrink: func() { s.SetInput(t, "controlPlanes.0.count", "1") },
	})
	s.Destroy(t)
}

// measureGaps takes every case that Talos can run in container mode.
func (b *bench) measureGaps(t lab.T, endpoint string, c trio) {
	demo.Sayf("pulumi up of three control planes of real Talos, behind %s", endpoint)
	c.SetInput(t, "workers", "null")
	c.SetInput(t, "kubernetesVersion", tools.OldKubernetesVersion)
	c.Up(t, "--skip-preview")
	clients := c.Cluster(t)
	title := "Longest gap in API service behind " + endpoint
	planned := func(name string) {
		seen := traffic.GapsDuring(t, clients, func() { c.Up(t, "--skip-preview") })
		b.add(c.measure, title, target(seen.Longest < rollingTarget, name, "%s; the target is under %s", seen, rollingTarget))
	}

	c.SetInput(t, "kubernetesVersion", tools.KubernetesVersion)
	planned("Kubernetes minor upgrade")

	c.SetInput(t, "configPatches", `["machine: {env: {REBOOT: once}}"]`)
	planned("a change that reboots")

	victim := c.victim(clients)
	b.add(c.measure, title, figure("a power cut", "%s", traffic.GapsAfterKill(t, clients, victim)))
	require.NoError(t, victim.Start())
	c.SetInput(t, "rollout.trigger", "%q", time.Now())
	c.Up(t, "--skip-preview")

	c.shrink()
	planned("3 control planes to 1")
}
