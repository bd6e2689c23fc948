// Command openstack-lab starts the lab's OpenStack, and runs a command beside it with OS_CLOUD set:
//
//	go run ./cmd/openstack-lab bash
//
// The command is in the lab, so it has no way out, and none of the caller's environment but PATH.
package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: openstack-lab COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	demo.Main(run, stack.Tools(openstack.Services, openstack.Plugin)...)
}

func run(t lab.T) {
	cloud := openstack.Start(t, lab.New(t))
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Env = append(os.Environ(), cloud.Env()...)
	cmd.Env = append(cmd.Env, "HATALOS_OPERATOR_CIDR="+openstack.OperatorAddress.String())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	require.NoError(t, cmd.Run())
}
