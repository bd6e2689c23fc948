package talos

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// A machine's root is nobody in particular on the host, so that neither Talos nor the kubelet can change a setting of
// the kernel that they share with it. Masking /proc/sys would not do: the kubelet's container mounts its own /proc.
const (
	firstHostID = 2_000_000_000
	// idCount includes 65536, which the scheduler runs as.
	idCount = 65537
)

// waitingService is an extension's service that depends on a device.
const waitingService = `{name: %[1]q, container: {entrypoint: ./%[1]s}, depends: [{path: /dev/%[1]s}], restart: always}`

// System boots real Talos. It implements [fabric.System].
type System struct {
	// Files is the path of [Files].
	Files   string
	Cgroups Cgroups
	// Trusted is the registries' certificate.
	Trusted []byte
}

// Load starts cmd/labtalos in a user namespace of the machine's own, where it becomes Talos's init.
func (s System) Load(boot fabric.Boot) (*os.Process, error) {
	disk := filepath.Join(boot.Spec.Dir, "disk")
	if err := s.prepareDisk(disk, boot.Spec); err != nil {
		return nil, err
	}
	// The machine's root may not walk the host's paths, so it is handed what it needs.
	root := filepath.Join(s.Files, rootDir)
	program, programErr := os.Open(filepath.Join(root, helperPath))
	rootMount, rootErr := detachedMount(root)
	diskMount, diskErr := detachedMount(disk)
	defer program.Close()
	defer rootMount.Close()
	defer diskMount.Close()
	groups, groupsErr := s.Cgroups.child("machine-" + rand.Text())
	if err := errors.Join(programErr, rootErr, diskErr, groupsErr); err != nil {
		return nil, err
	}

	ids := []syscall.SysProcIDMap{{HostID: firstHostID, Size: idCount}}
	cmd := &exec.Cmd{
		Path: "/proc/self/fd/3", ExtraFiles: []*os.File{program, rootMount, diskMount}, Dir: "/",
		Args:  append([]string{"boot", boot.Spec.BootDelay.String()}, slices.Sorted(maps.Keys(groups))...),
		Env:   []string{"PLATFORM=container", "USERDATA=" + base64.StdEncoding.EncodeToString(boot.Spec.UserData)},
		Stdin: boot.Hold, Stdout: boot.Console, Stderr: boot.Console,
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
			Setsid:     true, UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{},
		},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	booted := machine.Event{Time: time.Now(), Kind: machine.Booted, Detail: "v" + tools.TalosVersion}
	if err := errors.Join(groups.handTo(cmd.Process.Pid), machine.AppendEvent(boot.Spec.Dir, booted)); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return cmd.Process, nil
}

// prepareDisk writes what the lab tells a machine into the folder that outlasts its boots.
func (s System) prepareDisk(disk string, spec machine.Spec) error {
	t := &tree{dir: filepath.Join(disk, "lab")}
	t.note(os.RemoveAll(t.dir))
	// The VIP's election goes by the kernel's host name, which container mode never changes.
	t.text("hostname", cmp.Or(spec.Hostname, fmt.Sprintf("talos-%08x", crc32.ChecksumIEEE([]byte(spec.Dir)))))
	t.text("resolv.conf", "nameserver "+fabric.ResolverAddress+"\n")
	t.write("ca.pem", s.Trusted, 0o644)
	t.folders("services")
	for _, name := range spec.Faults.WaitingServices {
		t.text("services/"+name+".yaml", fmt.Sprintf(waitingService, name))
	}
	return errors.Join(t.err, os.Chown(disk, firstHostID, firstHostID), giveToMachines(t.dir))
}

func detachedMount(dir string) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cloning the mount of %s: %w", dir, err)
	}
	return os.NewFile(uintptr(fd), dir), nil
}

// giveToMachines makes a folder, and all in it, the property of the machines' root.
func giveToMachines(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, firstHostID, firstHostID)
	})
}
