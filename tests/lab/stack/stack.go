// Package stack drives the real Pulumi CLI in the lab, with a home, a backend and an environment of its own.
//
// Methods take the test that is running, so that subtests can share a stack.
package stack

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// Name is the name of every stack.
const Name = "lab"

// Stack is a private copy of a Pulumi project, and its one stack. It is not destroyed unless the test does so.
type Stack struct {
	// Dir is the project's directory.
	Dir string
	// Env is the whole environment of Pulumi and its plugins. Append a cloud's settings to it.
	Env []string
	// Echo, if set, receives Pulumi's output as it comes.
	Echo io.Writer

	// root holds Dir, and everything else that Pulumi writes.
	root string
	log  string

	mu      sync.Mutex
	outputs struct{ state, json []byte }
}

// FromExample returns a stack of a project under examples/. For a Go project, see [GoExample].
func FromExample(t lab.T, l *lab.Lab, name string) *Stack {
	t.Helper()
	root, err := tools.Root()
	require.NoError(t, err)
	s := newStack(t, l, name)
	require.NoError(t, os.CopyFS(s.Dir, os.DirFS(filepath.Join(root, "examples", name))))
	if _, err := os.Stat(filepath.Join(s.Dir, "main.go")); err == nil {
		s.Set(t, "runtime", "{name: go, options: {binary: %q}}", l.Path(GoExample(name)))
	}
	s.Pulumi(t, "stack", "init", Name)
	return s
}

// FromYAML returns a stack of a project whose Pulumi.yaml is given.
func FromYAML(t lab.T, l *lab.Lab, project string) *Stack {
	t.Helper()
	s := newStack(t, l, "project")
	s.WriteFile(t, projectFile, project)
	s.Pulumi(t, "stack", "init", Name)
	return s
}

func newStack(t lab.T, l *lab.Lab, name string) *Stack {
	t.Helper()
	root, err := os.MkdirTemp(l.Dir, name+"-")
	require.NoError(t, err)
	for _, dir := range []string{"project", "state", "home", "tmp", "events"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, dir), 0o700))
	}
	s := &Stack{Dir: filepath.Join(root, "project"), root: root, log: l.LogPath("pulumi-" + filepath.Base(root))}
	s.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"SSL_CERT_FILE=" + os.Getenv("SSL_CERT_FILE"),
		"HOME=" + filepath.Join(root, "home"),
		"TMPDIR=" + filepath.Join(root, "tmp"),
		"USER=operator",
		"PULUMI_HOME=" + filepath.Join(root, "home", ".pulumi"),
		"PULUMI_BACKEND_URL=file://" + filepath.Join(root, "state"),
		"PULUMI_CONFIG_PASSPHRASE=lab",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"PULUMI_DEBUG_COMMANDS=true", // For --event-log.
		"GOGC=400",                   // These processes are short, and the lab has more memory than processor time.
	}
	return s
}

// Pulumi runs any command that must succeed.
func (s *Stack) Pulumi(t lab.T, args ...string) Result {
	t.Helper()
	result := s.Start(t, args...).Wait(t)
	// The errors come again at the end, which is all that some CI systems show.
	require.NoError(t, result.Err, "pulumi %s\n%s\n%s", strings.Join(args, " "), result.Output, result.Errors())
	return result
}

// Fails runs a command that must fail, such as Fails(t, "up") or Fails(t, "preview").
func (s *Stack) Fails(t lab.T, args ...string) Result {
	t.Helper()
	result := s.Start(t, args...).Wait(t)
	require.Error(t, result.Err, "pulumi %s should have failed\n%s", strings.Join(args, " "), result.Output)
	return result
}

// Up runs `pulumi up`, with its preview unless flags has --skip-preview.
func (s *Stack) Up(t lab.T, flags ...string) Result {
	t.Helper()
	return s.Pulumi(t, append([]string{"up"}, flags...)...)
}

// Preview runs `pulumi preview`.
func (s *Stack) Preview(t lab.T, flags ...string) Result {
	t.Helper()
	return s.Pulumi(t, append([]string{"preview"}, flags...)...)
}

// Refresh runs `pulumi refresh`.
func (s *Stack) Refresh(t lab.T, flags ...string) Result {
	t.Helper()
	return s.Pulumi(t, append([]string{"refresh", "--skip-preview"}, flags...)...)
}

// Destroy runs `pulumi destroy`, and checks that the state is empty afterwards.
func (s *Stack) Destroy(t lab.T, flags ...string) Result {
	t.Helper()
	result := s.Pulumi(t, append([]string{"destroy", "--skip-preview"}, flags...)...)
	require.Empty(t, s.Resources(t), "resources are left after destroy")
	return result
}

// RequireNoChanges runs `pulumi up`, and fails if its preview or its update has anything to do.
func (s *Stack) RequireNoChanges(t lab.T) {
	t.Helper()
	result := s.Up(t, "--expect-no-changes")
	require.Empty(t, result.Planned(), result.Output)
	require.Empty(t, result.Changes(), result.Output)
}

// KillUpWhen starts `pulumi up` and kills it and its plugins as soon as the condition holds. It then releases the
// stack's lock, as the user would before trying again.
func (s *Stack) KillUpWhen(t lab.T, condition func(Events) bool, flags ...string) Result {
	t.Helper()
	run := s.Start(t, append([]string{"up", "--skip-preview"}, flags...)...)
	run.Until(t, condition)
	run.Kill()
	result := run.Wait(t)
	require.Error(t, result.Err, "the update finished before it was killed")
	s.Pulumi(t, "cancel", "--yes")
	return result
}
