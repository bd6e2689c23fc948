package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// An isolated program runs three times over: outside, to prepare tools; as the init process of new namespaces; and
// as that process's child, which does the work. This variable tells the later two apart.
const (
	stageVariable = "HATALOS_LAB_STAGE"
	stageInit     = "init"
	stageWork     = "work"
)

// interruptedStatus is what a shell reports for a program ended by Ctrl-C.
const interruptedStatus = 130

func again(stage string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Args[0] = os.Args[0]
	cmd.Env = append(os.Environ(), stageVariable+"="+stage)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// runIsolated runs this program again in new namespaces. They end with their init process, and that with this one.
func runIsolated() (int, error) {
	// The parent-death signal follows the thread that forked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	cmd, err := startInit(os.Geteuid() != 0)
	if errors.Is(err, syscall.EPERM) && os.Geteuid() == 0 {
		cmd, err = startInit(true) // Root in a container may lack the capability, and still have user namespaces.
	}
	if err != nil {
		return 0, fmt.Errorf("cannot create namespaces: %w\n%s", err, namespaceAdvice)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	select {
	case <-signals:
		_ = cmd.Process.Kill() // It may have seen the same signal.
		<-done
		return interruptedStatus, nil
	case err := <-done:
		if cmd.ProcessState.Exited() {
			return cmd.ProcessState.ExitCode(), nil
		}
		return 0, err
	}
}

const namespaceAdvice = "The lab needs root or unprivileged user namespaces. Ubuntu 24.04 allows those after: " +
	"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"

func startInit(userNamespace bool) (*exec.Cmd, error) {
	cmd := again(stageInit)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	if userNamespace {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd, cmd.Start()
}

// runInit furnishes the new namespaces, and reaps orphans until the work is done.
func runInit(scratch string) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		os.Exit(interruptedStatus)
	}()
	if err := furnish(scratch); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, namespaceAdvice)
	}
	work := again(stageWork)
	if err := work.Start(); err != nil {
		return 0, err
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 0, err
		case pid != work.Process.Pid:
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		default:
			return status.ExitStatus(), nil
		}
	}
}

func furnish(scratch string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	// Files in memory vanish with the lab however it ends, and spare etcd its waits for the disk.
	if err := unix.Mount("tmpfs", scratch, "tmpfs", 0, "mode=0755"); err != nil {
		return fmt.Errorf("mounting %s: %w", scratch, err)
	}
	for name, content := range map[string]string{
		"resolv.conf":   "nameserver " + fabric.ResolverAddress + "\n",
		"hosts":         "127.0.0.1 localhost operator\n::1 localhost\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nprotocols: files\nservices: files\n",
	} {
		source := filepath.Join(scratch, name)
		if err := os.WriteFile(source, []byte(content), 0o644); err != nil {
			return err
		}
		if err := unix.Mount(source, "/etc/"+name, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("replacing /etc/%s: %w", name, err)
		}
	}
	return unix.Sethostname([]byte("operator"))
}
