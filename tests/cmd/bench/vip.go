package main

import (
	"net/netip"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
)

// vipLease is the etcd lease by which Talos holds a VIP. The holder renews it after each third.
const vipLease = time.Minute

func (b *bench) measureVIP(t lab.T, l *lab.Lab) {
	demo.Sayf("pulumi up of examples/l2-vip, and a power cut of the VIP's holder")
	machines := l.Metal("192.168.10.0/24").Boot(t, "192.168.10.11", "192.168.10.12", "192.168.10.13")
	s := example(t, l, "l2-vip")
	s.SetInput(t, "workers", "null")
	s.Up(t, "--skip-preview")

	seen := gapsAfterKill(t, s.Cluster(t), lab.HolderOf(t, netip.MustParseAddr("192.168.10.10"), machines).Machine)
	b.add(vip, "Longest gap in API service after the VIP's holder loses power; there is no target",
		figure("hatalos", "%s", seen),
		figure("floor: the rest of Talos's lease", "%s to %s, which a new etcd leader starts afresh", seconds(vipLease*2/3), seconds(vipLease)))
	for _, m := range machines {
		require.NoError(t, m.PowerOff())
	}
}
