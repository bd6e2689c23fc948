// Command demo builds examples/l2-vip in the lab, and kills the holder of its VIP.
package main

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func main() { demo.Main(play, stack.Tools()...) }

func play(t lab.T) {
	demo.Sayf("Booting four machines into maintenance mode, on a network with no way out")
	l := lab.New(t)
	machines := l.Metal("192.168.10.0/24").Boot(t, "192.168.10.11", "192.168.10.12", "192.168.10.13", "192.168.10.21")
	s := stack.FromExample(t, l, "l2-vip")
	s.SetInput(t, "metal.discardSecretsOnDestroy", "true") // The machines end with the lab.
	demo.Story{
		Stack: s,
		Victim: func(t lab.T) (*fabric.Machine, string) {
			holder := lab.HolderOf(t, netip.MustParseAddr("192.168.10.10"), machines)
			return holder.Machine, holder.Name() + ", which holds the VIP"
		},
		Recovery: "The others elect a new holder once its lease in etcd runs out, which takes up to a minute.",
	}.Tell(t)
}
