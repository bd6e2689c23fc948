package fabric

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// System is what a machine boots.
type System interface {
	// Load starts the machine's first process, in new network and PID namespaces. Killing it is a power cut.
	Load(Boot) (*os.Process, error)
}

// Boot is what a [System] gets at each power-on.
type Boot struct {
	Spec machine.Spec
	// SpecPath is a file that follows the spec while the machine runs.
	SpecPath string
	// Hold reaches its end once the machine is cabled. The first process must wait for that.
	Hold    *os.File
	Console *os.File
}

// Program is a [System] that runs one command, with the spec's path as its argument.
type Program string

// Load implements [System].
func (p Program) Load(boot Boot) (*os.Process, error) {
	// Neither the shell nor unshare forks here, so the program is PID 1 and takes its children with it.
	cmd := exec.Command("sh", "-c", `read -r _; exec unshare --mount-proc "$0" "$1"`, string(p), boot.SpecPath)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS, Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = boot.Hold, boot.Console, boot.Console
	err := cmd.Start()
	return cmd.Process, err
}
