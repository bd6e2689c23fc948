package main

import (
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

const killTarget = 15 * time.Second

// baselineFigures are what the baseline's cluster showed.
type baselineFigures struct {
	up, unchanged time.Duration
	kill          traffic.Gaps
	rolling       rollouts
}

// measureOctavia builds the baseline's cluster and then the package's, so that neither slows the other.
func (b *bench) measureOctavia(t lab.T, l *lab.Lab, cloud *openstack.Cloud) {
	cloud.SetDelays(t, b.delays)
	if b.discovery {
		cloud.ServeDiscovery(t)
	}
	base := b.measureBaseline(t, l, cloud)

	demo.Sayf("pulumi up of examples/openstack-octavia")
	s := example(t, l, "openstack-octavia")
	s.Env = append(s.Env, cloud.Env()...)
	created := timeUp(t, s)
	c := newCluster(t, cloud, s.Cluster(t))
	if b.takes(up) {
		b.reportUp(created, base.up)
	}
	if b.takes(unchanged) {
		b.measureUnchanged(t, l, cloud, s, c.Cluster, base.unchanged)
	}
	if b.takes(kill) {
		seen := b.killLeader(t, c)
		b.add(kill, "Longest gap in API service after etcd's leader loses power, behind Octavia",
			target(seen.Longest < killTarget, "hatalos", "%s; the target is under %s", seen, killTarget),
			figure("baseline", "%s", base.kill))
	}
	if b.takes(rolling) {
		b.reportRollouts(rollOut(t, s, c), base.rolling)
	}
}

func (b *bench) measureBaseline(t lab.T, l *lab.Lab, cloud *openstack.Cloud) (figures baselineFigures) {
	demo.Sayf("tofu apply of the baseline")
	project := newBaseline(t, l, cloud)
	figures.up = project.apply(t) + awaitReadyNodes(t, project.clients())
	c := newCluster(t, cloud, project.clients())
	if b.takes(unchanged) {
		figures.unchanged = median(func() time.Duration { return project.apply(t) })
	}
	if b.takes(kill) {
		figures.kill = b.killLeader(t, c)
	}
	if b.takes(rolling) {
		figures.rolling = project.rollOut(t, c)
	}
	c.powerOff(t)
	return figures
}

// killLeader picks the worst victim, since its loss also costs an election.
func (b *bench) killLeader(t lab.T, c *cluster) traffic.Gaps {
	demo.Sayf("Cutting the power of etcd's leader")
	victim := c.etcdLeader(t)
	seen := traffic.GapsAfterKill(t, c.Cluster, victim.Machine)
	if b.takes(rolling) {
		victim.revive(t)
	}
	return seen
}
