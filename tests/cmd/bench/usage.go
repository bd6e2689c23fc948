package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// usage is what a program's processes have cost together.
type usage struct {
	cpu       time.Duration
	peakBytes int
}

func (u usage) String() string {
	return fmt.Sprintf("%.2f CPU s, %.0f MB", u.cpu.Seconds(), float64(u.peakBytes)/megabyte)
}

// watchUsage follows the processes of a program in one working directory. It has to sample, since the engine kills
// its plugins and they are not our children.
func watchUsage(program, dir string, finished func() bool) (total usage) {
	last := map[string]usage{}
	for ; !finished(); time.Sleep(20 * time.Millisecond) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			if linksTo(process+"/exe", program) && linksTo(process+"/cwd", dir) {
				if now, alive := readUsage(process); alive {
					last[process] = now
				}
			}
		}
	}
	for _, u := range last {
		total.cpu, total.peakBytes = total.cpu+u.cpu, total.peakBytes+u.peakBytes
	}
	return total
}

func linksTo(link, path string) bool {
	linked, linkErr := os.Stat(link)
	wanted, pathErr := os.Stat(path)
	return linkErr == nil && pathErr == nil && os.SameFile(linked, wanted)
}

// readUsage reads a directory of /proc.
func readUsage(process string) (u usage, alive bool) {
	const (
		clockTick              = 10 * time.Millisecond
		userField, systemField = 11, 12 // After the command's name.
	)
	stat, statErr := os.ReadFile(process + "/stat")
	status, statusErr := os.ReadFile(process + "/status")
	_, peak, found := strings.Cut(string(status), "VmHWM:")
	if statErr != nil || statusErr != nil || !found {
		return u, false
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	kibibytes, _ := strconv.Atoi(strings.Fields(peak)[0])
	return usage{cpu: time.Duration(user+system) * clockTick, peakBytes: kibibytes << 10}, true
}
