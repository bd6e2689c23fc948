// Command demo-openstack builds examples/openstack-octavia on the lab's OpenStack, and kills a control plane.
package main

import (
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func main() { demo.Main(play, stack.Tools(openstack.Services, openstack.Plugin)...) }

func play(t lab.T) {
	demo.Sayf("Starting Keystone, Glance, Nova, Neutron and Octavia, on a network with no way out")
	l := lab.New(t)
	cloud := openstack.Start(t, l)
	s := stack.FromExample(t, l, "openstack-octavia")
	s.Env = append(s.Env, cloud.Env()...)

	demo.Story{
		Stack: s,
		Victim: func(t lab.T) (*fabric.Machine, string) {
			var victim *fabric.Machine
			for _, resource := range s.Resources(t) {
				if resource.URN.Name() == "cluster.cp-1" {
					victim = cloud.Machine(resource.ID.String())
				}
			}
			require.NotNil(t, victim)
			return victim, "cp-1, which had the floating IP during the bootstrap"
		},
		Recovery: "The load balancer passes calls to the other two, and its monitor drops cp-1 within 15 seconds.",
	}.Tell(t)
}
