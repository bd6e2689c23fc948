package talos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// parentVariable names a cgroup, such as /hatalos, to use in place of the process's own.
	parentVariable = "HATALOS_LAB_CGROUP"
	// groupPrefix is followed by the id of the process that made the group.
	groupPrefix = "hatalos-lab-"
	// unified stands for the one hierarchy of cgroup v2. cmd/labtalos knows it by this name.
	unified = "unified"
)

// neededControllers are those without which the kubelet does not start.
var neededControllers = []string{"cpu", "cpuset", "memory", "pids"}

const cgroupAdvice = "Real Talos needs to make cgroups below " + cgroupMount + ", with the controllers cpu, cpuset, memory and pids. " +
	"In a container, that takes --privileged. With cgroup v2, a group that holds processes cannot pass controllers on, so make an empty one:\n" +
	"  echo '+cpu +cpuset +memory +pids' >" + cgroupMount + "/cgroup.subtree_control\n" +
	"  mkdir " + cgroupMount + "/hatalos && export " + parentVariable + "=/hatalos"

// Cgroups holds one group's folder in each hierarchy, by the hierarchy's name.
type Cgroups map[string]string

// NewCgroups makes a lab's groups, below those of this process.
func NewCgroups() (Cgroups, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	parents := parentsOf(string(membership), os.Getenv(parentVariable))
	parents.removeAbandoned()
	groups, err := parents.child(groupPrefix + strconv.Itoa(os.Getpid()))
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, groups.Remove()), cgroupAdvice)
	}
	return groups, nil
}

// parentsOf reads /proc/self/cgroup. Where both versions are mounted, the controllers are in version 1.
func parentsOf(membership, chosen string) Cgroups {
	v1, v2 := Cgroups{}, Cgroups{}
	for line := range strings.Lines(membership) {
		_, entry, _ := strings.Cut(strings.TrimSpace(line), ":")
		hierarchy, own, _ := strings.Cut(entry, ":")
		switch group := cmp.Or(chosen, own); {
		case hierarchy == "":
			v2[unified] = filepath.Join(cgroupMount, group)
		case !strings.HasPrefix(hierarchy, "name="):
			v1[hierarchy] = filepath.Join(cgroupMount, hierarchy, group)
		}
	}
	if len(v1) > 0 {
		return v1
	}
	return v2
}

// child makes a group below each of these. It returns those that it made, even after an error.
func (c Cgroups) child(name string) (Cgroups, error) {
	children := Cgroups{}
	for hierarchy, parent := range c {
		if hierarchy == unified {
			if err := writeSetting(parent, "cgroup.subtree_control", "+"+strings.Join(neededControllers, " +")); err != nil {
				return children, err
			}
		}
		dir := filepath.Join(parent, name)
		if err := os.Mkdir(dir, 0o755); err != nil {
			return children, err
		}
		children[hierarchy] = dir
		if hierarchy == "cpuset" {
			if err := inheritCPUs(parent, dir); err != nil {
				return children, err
			}
		}
	}
	return children, nil
}

// inheritCPUs fills a cpuset of version 1, which starts empty and so admits no process.
func inheritCPUs(parent, dir string) error {
	for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(parent, setting))
		if err == nil {
			err = writeSetting(dir, setting, string(value))
		}
		if err != nil {
			return err
		}
	}
	return writeSetting(dir, "cgroup.clone_children", "1")
}

// handTo moves a machine's first process into the groups, and lets it manage them.
func (c Cgroups) handTo(pid int) (err error) {
	for _, dir := range c {
		err = errors.Join(err, giveToMachines(dir), writeSetting(dir, "cgroup.procs", strconv.Itoa(pid)))
	}
	return err
}

func writeSetting(dir, name, value string) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(value), 0o644)
}

// Remove deletes the groups and all below them. It allows a moment for killed processes to leave.
func (c Cgroups) Remove() (err error) {
	deadline := time.Now().Add(30 * time.Second)
	for _, dir := range c {
		failure := removeGroup(dir)
		for errors.Is(failure, syscall.EBUSY) && time.Now().Before(deadline) {
			time.Sleep(100 * time.Millisecond)
			failure = removeGroup(dir)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func removeGroup(dir string) error {
	var groups []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return err
	})
	for _, group := range slices.Backward(groups) {
		err = cmp.Or(err, os.Remove(group))
	}
	return err
}

// removeAbandoned clears away the groups of labs that were killed.
func (c Cgroups) removeAbandoned() {
	for _, parent := range c {
		groups, _ := filepath.Glob(filepath.Join(parent, groupPrefix+"*"))
		for _, group := range groups {
			if _, err := os.Stat("/proc/" + strings.TrimPrefix(filepath.Base(group), groupPrefix)); err != nil {
				_ = removeGroup(group) // The next lab tries again.
			}
		}
	}
}
