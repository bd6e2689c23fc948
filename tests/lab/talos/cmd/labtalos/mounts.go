package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// disk is where the folder that outlasts a boot is mounted for a while, below the new root.
const disk = "mnt"

// lasting are the folders that real Talos keeps on its partitions.
var lasting = []string{"var", "system/state", "etc/cni", "etc/kubernetes", "usr/libexec/kubernetes", "opt"}

// hostSettings are those that Talos writes even in a container. They are the host's, so it gets plain files.
var hostSettings = []string{"kernel/panic", "kernel/pid_max", "vm/overcommit_memory", "fs/inotify/max_user_instances", "fs/aio-max-nr"}

// mounter works below the working directory. It gathers its errors, so that a layout reads as a list.
type mounter struct{ err error }

// enterRoot gives the machine its own view of the shared file system, and lets go of the host's.
func enterRoot(hierarchies []string) error {
	const anyFolder = "/tmp"
	m := &mounter{}
	m.attach(rootFD, anyFolder)
	if m.note(os.Chdir(anyFolder)); m.err != nil {
		return m.err
	}
	m.readOnly(".")
	m.attach(diskFD, disk)
	for _, dir := range []string{"dev", "run", "system", "tmp"} {
		m.mount("tmpfs", dir, "mode=755")
	}
	m.kernel(hierarchies)
	m.devices()
	m.storage()
	m.maskHost()
	if m.err != nil {
		return m.err
	}
	return errors.Join(unix.Unmount(disk, unix.MNT_DETACH), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

func (m *mounter) kernel(hierarchies []string) {
	m.mount("proc", "proc", "")
	// Mounted read-only from the start, sysfs could not be mounted again by the kubelet's container.
	m.mount("sysfs", "sys", "")
	m.readOnly("sys")
	if hierarchies[0] == "unified" {
		m.mount("cgroup2", "sys/fs/cgroup", "")
		return
	}
	m.mount("tmpfs", "sys/fs/cgroup", "mode=755")
	for _, controllers := range hierarchies {
		m.mount("cgroup", "sys/fs/cgroup/"+controllers, controllers)
	}
}

// devices leaves out kmsg, which a user namespace may not read.
func (m *mounter) devices() {
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		m.write("dev/"+device, nil)
		m.bind("/dev/"+device, "dev/"+device)
	}
	m.mount("devpts", "dev/pts", "newinstance,ptmxmode=666")
	m.note(errors.Join(os.Mkdir("dev/shm", 0o755), os.Symlink("pts/ptmx", "dev/ptmx"), os.Symlink("/proc/self/fd", "dev/fd")))
}

func (m *mounter) storage() {
	for _, dir := range []string{"opt/cni/bin", "etc/cni/net.d", "etc/kubernetes/manifests"} {
		m.note(os.MkdirAll(filepath.Join(disk, dir), 0o755))
	}
	m.bind("opt/cni/bin", filepath.Join(disk, "opt/cni/bin"))
	for _, dir := range lasting {
		m.note(errors.Join(os.MkdirAll(filepath.Join(disk, dir), 0o755), os.MkdirAll(dir, 0o755)))
		m.bind(filepath.Join(disk, dir), dir)
	}
	m.bind(disk+"/lab/hostname", "etc/hostname")
	m.bind(disk+"/lab/resolv.conf", "etc/resolv.conf")
	m.bind(disk+"/lab/services", "usr/local/etc/containers")
	m.copy(disk+"/lab/ca.pem", "run/lab/ca.pem")
}

// maskHost also gives the machine a command line, and each boot an id of its own.
func (m *mounter) maskHost() {
	for _, setting := range hostSettings {
		m.write("run/lab/"+setting, []byte("0\n"))
		m.bind("run/lab/"+setting, "proc/sys/"+setting)
	}
	m.write("run/lab/cmdline", []byte("\n"))
	m.bind("run/lab/cmdline", "proc/cmdline")
	m.copy("proc/sys/kernel/random/uuid", "run/lab/boot_id")
	m.bind("run/lab/boot_id", "proc/sys/kernel/random/boot_id")
}

func (m *mounter) note(err error) { m.err = errors.Join(m.err, err) }

func (m *mounter) noteAt(target string, err error) {
	if err != nil {
		m.note(fmt.Errorf("mounting %s: %w", target, err))
	}
}

func (m *mounter) attach(fd int, target string) {
	m.noteAt(target, unix.MoveMount(fd, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

func (m *mounter) mount(kind, target, options string) {
	m.note(os.MkdirAll(target, 0o755))
	m.noteAt(target, unix.Mount(kind, target, kind, 0, options))
}

func (m *mounter) bind(source, target string) {
	m.noteAt(target, unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""))
}

func (m *mounter) readOnly(target string) {
	m.noteAt(target, unix.MountSetattr(unix.AT_FDCWD, target, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

func (m *mounter) write(name string, content []byte) {
	m.note(errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content, 0o644)))
}

func (m *mounter) copy(source, name string) {
	content, err := os.ReadFile(source)
	m.note(err)
	m.write(name, content)
}
