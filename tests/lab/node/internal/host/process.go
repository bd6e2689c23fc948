package host

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stopGrace is far shorter than in Talos: etcd and kube-apiserver do their useful last acts at once, then linger
// for open watches.
const stopGrace = 1500 * time.Millisecond

// Exec runs a program until it exits or ctx ends.
func Exec(ctx context.Context, path string, args []string, output io.Writer) error {
	cmd := exec.CommandContext(ctx, path, args...)
	// Many machines share few cores. Trade memory for less garbage collection, and spare the wake-ups of a second thread.
	cmd.Env = []string{"GOGC=300", "GOMAXPROCS=1"}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	return cmd.Run()
}

// Flags are a program's long options, without their dashes.
type Flags map[string]string

// FlagRules say how a config's extraArgs combine with the flags that Talos sets. Other flags are overwritten.
type FlagRules struct {
	// Denied flags cannot be set, and Additive ones are comma-separated lists that grow.
	Denied, Additive []string
}

// argValues is the form in which machinery's resources hold a flag's values. Each package has its own type for it.
type argValues = struct {
	Values []string `yaml:"values" protobuf:"1"`
}

// Published returns a config's extraArgs as a resource holds them.
func Published[T ~argValues](extra map[string][]string) map[string]T {
	args := map[string]T{}
	for name, values := range extra {
		args[name] = T(argValues{values})
	}
	return args
}

// Configured is the reverse of [Published].
func Configured[T ~argValues](args map[string]T) map[string][]string {
	extra := map[string][]string{}
	for name, arg := range args {
		extra[name] = argValues(arg).Values
	}
	return extra
}

// Merge adds a config's extraArgs.
func (f Flags) Merge(extra map[string][]string, rules FlagRules) error {
	for name, values := range extra {
		value := strings.Join(values, ",")
		switch {
		case slices.Contains(rules.Denied, name):
			return fmt.Errorf("extra arg %q is not allowed", name)
		case slices.Contains(rules.Additive, name) && f[name] != "":
			items := strings.Split(f[name], ",")
			for item := range strings.SplitSeq(value, ",") {
				if item = strings.TrimSpace(item); item != "" && !slices.Contains(items, item) {
					items = append(items, item)
				}
			}
			f[name] = strings.Join(items, ",")
		default:
			f[name] = value
		}
	}
	return nil
}

// Args renders the flags in a stable order.
func (f Flags) Args() []string {
	args := make([]string, 0, len(f))
	for _, name := range slices.Sorted(maps.Keys(f)) {
		args = append(args, "--"+name+"="+f[name])
	}
	return args
}
