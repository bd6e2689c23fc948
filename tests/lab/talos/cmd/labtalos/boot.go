package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// The files that boot inherits, after standard error.
const (
	programFD = 3 + iota
	rootFD
	diskFD
)

const trustedRoots = "/etc/ssl/certs/ca-certificates.crt"

// boot is the firmware. Its arguments are a delay and the names of the cgroup hierarchies.
func boot(args []string) error {
	delay, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	// By the end of the input the machine is cabled, and in its cgroups.
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	time.Sleep(delay)
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return err
	}
	if err := enterRoot(args[1:]); err != nil {
		return err
	}
	hostname, err := os.ReadFile("/etc/hostname")
	if err != nil {
		return err
	}
	if err := errors.Join(unix.Sethostname(hostname), unix.Close(programFD), unix.Close(rootFD), unix.Close(diskFD)); err != nil {
		return err
	}
	if err := (&exec.Cmd{Path: "/usr/libexec/labtalos", Args: []string{"trust"}, Stderr: os.Stderr}).Start(); err != nil {
		return err
	}
	return unix.Exec("/sbin/init", []string{"/sbin/init"}, os.Environ())
}

// trust covers Talos's own list of authorities with the lab's, once Talos has mounted it. So no config has to name the
// lab's registries.
func trust([]string) error {
	for ; ; time.Sleep(20 * time.Millisecond) {
		if info, err := os.Stat(trustedRoots); err == nil && info.Size() > 0 {
			return unix.Mount("/run/lab/ca.pem", trustedRoots, "", unix.MS_BIND, "")
		}
	}
}
