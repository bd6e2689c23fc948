// Package lab runs tests and demos in a world of their own: new network, mount and PID namespaces with no route out,
// which leave nothing behind. A suite's TestMain calls [Main]; each test then calls [New].
//
// The test process is the operator: Pulumi, kubectl and talosctl run in its network namespace. A suite's tests share
// that namespace, so those that run in parallel need different subnets.
package lab

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// T is the part of [testing.T] that the lab uses. The demos have their own.
type T interface {
	require.TestingT
	Helper()
	Name() string
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(cleanup func())
	Context() context.Context
}

// Lab is one test's share of the lab. What is made through it goes when that test ends.
type Lab struct {
	// Fabric is nil under [MainOnHost].
	Fabric *fabric.Fabric
	// Dir is for the test's files.
	Dir string
	// Kind is what machines run from now on, those of a cloud included. For real Talos, talos.Files must be among
	// the lab's tools.
	Kind machine.Kind
	// RealDelays is given to the spec of every machine from now on.
	RealDelays bool

	t    T
	logs string
}

// New returns the lab for a test. If the test fails, the end of each log is printed.
func New(t T) *Lab {
	t.Helper()
	require.NotEmpty(t, current.Scratch, "TestMain must call lab.Main")
	dir, err := os.MkdirTemp(current.Scratch, "t")
	require.NoError(t, err)
	l := &Lab{Fabric: currentFabric, Dir: dir, t: t, logs: filepath.Join(current.Logs, fileName(t.Name()))}
	require.NoError(t, os.MkdirAll(l.logs, 0o755))
	t.Cleanup(func() {
		if t.Failed() {
			l.printLogs()
		}
		require.NoError(t, os.RemoveAll(dir))
	})
	return l
}

// Path returns where a tool is. Tools are also on PATH.
func (l *Lab) Path(tool tools.Tool) string {
	path := current.Tools[tool.Command()]
	if path == "" {
		panic(tool.Command() + " is not among the tools that were passed to lab.Main")
	}
	return path
}

// LogPath returns the path for a log, which outlives the lab if the suite fails.
func (l *Lab) LogPath(name string) string { return filepath.Join(l.logs, fileName(name)+".log") }

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+`)

func fileName(name string) string { return unsafeInFileName.ReplaceAllString(name, "_") }

func (l *Lab) printLogs() {
	const tailLines = 12
	paths, _ := filepath.Glob(filepath.Join(l.logs, "*.log"))
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil && len(data) > 0 {
			lines := strings.Split(strings.TrimSpace(string(data)), "\n")
			l.t.Logf("the end of %s:\n%s", path, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
		}
	}
}

// NewMachine returns a machine that is powered off, and will be again when the test ends. The lab fills in the
// spec's directory and programs. The name must be unique in the test. It may be called from any goroutine.
func (l *Lab) NewMachine(name string, spec machine.Spec, nics ...fabric.NIC) *fabric.Machine {
	spec.Dir = filepath.Join(l.Dir, "machines", fileName(name))
	config := fabric.MachineConfig{Name: name, Spec: spec, NICs: nics, Log: l.LogPath(name)}
	if l.Kind == machine.Real {
		config.System, config.NICs = l.realTalos(), withLeases(nics)
	} else {
		config.System, config.Spec.RealDelays = fabric.Program(l.Path(tools.Node)), l.RealDelays
		config.Spec.Etcd, config.Spec.KubeAPIServer = l.Path(tools.Etcd), l.Path(tools.KubeAPIServer)
	}
	m := l.Fabric.NewMachine(config)
	l.t.Cleanup(func() { require.NoError(l.t, m.PowerOff()) })
	return m
}

// Eventually calls check until it returns nil, and fails the test with its last error if that takes too long.
func Eventually(t T, timeout time.Duration, what string, check func() error) {
	t.Helper()
	start := time.Now()
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > timeout {
			require.NoError(t, err, "waited %s for %s", timeout, what)
		}
		// Long waits poll less often, as a check may start a process.
		time.Sleep(min(100*time.Millisecond+time.Since(start)/5, 2*time.Second))
	}
}
