// Command demo-aws builds examples/aws on the lab's AWS, and cuts the power of a control plane.
package main

import (
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func main() { demo.Main(play, stack.Tools(aws.Tools()...)...) }

func play(t lab.T) {
	demo.Sayf("Starting an emulated AWS, on a network with no way out. The provider waits a minute for a load balancer")
	l := lab.New(t)
	cloud := aws.Start(t, l)
	s := stack.FromExample(t, l, "aws")
	s.Env = slices.Concat(s.Env, cloud.Env())
	demo.Story{
		Stack: s,
		Victim: func(t lab.T) (*fabric.Machine, string) {
			var outputs struct {
				Nodes []struct{ Name, MachineID string }
			}
			s.Outputs(t, &outputs)
			first := outputs.Nodes[0]
			return cloud.Machine(t, first.MachineID), first.Name + ", the control plane that was bootstrapped"
		},
		Recovery: "The load balancers drop it after two missed health checks, which takes about ten seconds.",
	}.Tell(t)
}
