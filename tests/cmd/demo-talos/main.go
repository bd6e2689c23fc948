// Command demo-talos builds examples/l2-vip on real Talos, and has a pod answer a request.
package main

import (
	"fmt"
	"os"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

func main() { demo.Main(play, append(stack.ClientTools(), talos.Files)...) }

func play(t lab.T) {
	demo.Sayf("Booting four machines with Talos %s in container mode, on a network with no way out", tools.TalosVersion)
	l := lab.New(t)
	l.Kind = machine.Real
	rack := l.Metal("192.168.10.0/24")
	machines := rack.Boot(t, "192.168.10.11", "192.168.10.12", "192.168.10.13", "192.168.10.21")

	demo.Sayf("pulumi up")
	s := stack.FromExample(t, l, "l2-vip")
	s.Echo = os.Stdout
	s.Up(t, "--skip-preview", "--suppress-outputs")
	cluster := s.Cluster(t)

	demo.Sayf("kubectl apply of a Deployment and its Service")
	web := traffic.StartWeb(t, cluster, rack.Operator)
	demo.Sayf("kubectl get pods -A")
	fmt.Print(cluster.AwaitPods(t))
	demo.Sayf("A request to one pod, which calls the Service by its name")
	fmt.Print(web.Ask(t))

	demo.Sayf("Switching the machines off, and pulumi destroy")
	for _, m := range machines {
		require.NoError(t, m.PowerOff())
	}
	s.Destroy(t, "--suppress-outputs")
}
