package demo

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// Story is what every demo shows: a cluster comes up, loses a control plane, keeps serving, and is destroyed.
type Story struct {
	// Stack has the outputs kubeconfig and talosconfig.
	Stack *stack.Stack
	// Victim picks the control plane to power off, and describes it: "cp-2, which holds the VIP".
	Victim func(t lab.T) (machine *fabric.Machine, description string)
	// Recovery tells the viewer what to wait for afterwards.
	Recovery string
}

// Tell plays the story.
func (s Story) Tell(t lab.T) {
	Sayf("pulumi up")
	s.Stack.Echo = os.Stdout
	s.Stack.Up(t, "--skip-preview", "--suppress-outputs")
	cluster := s.Stack.Cluster(t)

	Sayf("kubectl get nodes")
	fmt.Print(cluster.MustKubectl(t, "get", "nodes"))
	controlPlane := strings.Fields(cluster.MustKubectl(t, "get", "nodes", "-l", "node-role.kubernetes.io/control-plane",
		"-o", `jsonpath={.items[0].status.addresses[?(@.type=="InternalIP")].address}`))[0]
	Sayf("talosctl -n %s etcd members", controlPlane)
	fmt.Print(cluster.MustTalosctl(t, "-n", controlPlane, "etcd", "members"))

	victim, description := s.Victim(t)
	Sayf("Cutting the power of %s", description)
	require.NoError(t, victim.PowerOff())
	cut := time.Now()
	fmt.Println(s.Recovery)
	lab.Eventually(t, 5*time.Minute, "the Kubernetes API to answer again", func() error {
		_, err := cluster.Kubectl("--request-timeout=5s", "get", "--raw", "/readyz")
		if err != nil {
			fmt.Printf("  no answer after %s\n", time.Since(cut).Round(time.Second))
		}
		return err
	})
	Sayf("The API answers at the same address after %s: kubectl get nodes", time.Since(cut).Round(time.Second))
	// A balancer may still send the odd call to the dead member, and kubelets take a moment to reconnect.
	var nodes string
	lab.Eventually(t, 3*time.Minute, "the other nodes to be ready", func() (err error) {
		if nodes, err = cluster.Kubectl("get", "nodes"); strings.Count(nodes, "NotReady") > 1 {
			return errors.New(nodes)
		}
		return err
	})
	fmt.Print(nodes)

	Sayf("pulumi destroy")
	s.Stack.Destroy(t, "--suppress-outputs")
}
