package stack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// runLimit turns a command that hangs into a failure with its output.
const runLimit = 40 * time.Minute

// Result is a finished command.
type Result struct {
	// Output is what the user would see, from both streams.
	Output string
	// Events are those of up, preview, refresh or destroy.
	Events
	Err  error
	Took time.Duration
}

// Run is a command in progress.
type Run struct {
	title  string
	pid    int
	events *eventLog
	done   chan struct{}
	result Result
}

// Start begins a Pulumi command, and answers its prompts with yes. It is killed if it outlives the test.
func (s *Stack) Start(t lab.T, args ...string) *Run {
	t.Helper()
	run := &Run{title: "pulumi " + strings.Join(args, " "), done: make(chan struct{}), events: &eventLog{}}
	flags := []string{"--non-interactive", "--color=never"}
	if slices.Contains([]string{"up", "refresh", "destroy"}, args[0]) {
		flags = append(flags, "--yes")
	}
	if slices.Contains([]string{"up", "refresh", "destroy", "preview"}, args[0]) {
		flags = append(flags, "--event-log=/dev/fd/3")
	}
	log, err := os.OpenFile(s.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	start := time.Now()
	fmt.Fprintf(log, "\n%s $ %s\n", start.Format(time.TimeOnly), run.title)
	var output bytes.Buffer
	writers := []io.Writer{&output, log}
	if s.Echo != nil {
		writers = append(writers, s.Echo)
	}
	cmd := s.command(slices.Concat(args[:1], flags, args[1:])...)
	console := &withoutPathRemarks{to: io.MultiWriter(writers...)}
	cmd.Stdout, cmd.Stderr = console, console
	cmd.WaitDelay = time.Second
	eventsOut, eventsIn, err := os.Pipe()
	require.NoError(t, err)
	defer eventsIn.Close()
	cmd.ExtraFiles = []*os.File{eventsIn}
	require.NoError(t, cmd.Start())
	followed := make(chan error)
	go func() {
		defer eventsOut.Close()
		followed <- run.events.follow(eventsOut, filepath.Join(s.root, "events", strconv.FormatInt(start.UnixNano(), 10)))
	}()
	run.pid = cmd.Process.Pid
	limit := time.AfterFunc(runLimit, run.Kill)
	go func() {
		defer close(run.done)
		defer log.Close()
		err := cmd.Wait()
		limit.Stop()
		killSession(run.pid)
		err = errors.Join(err, <-followed, console.flush())
		run.result = Result{Output: output.String(), Events: run.events.read(), Err: err, Took: time.Since(start)}
	}()
	t.Cleanup(func() {
		run.Kill()
		<-run.done
	})
	return run
}

func (s *Stack) command(args ...string) *exec.Cmd {
	cmd := exec.Command("pulumi", args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	// Plugins make process groups of their own, but stay in the session.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGINT}
	return cmd
}

// Events returns what the engine has reported so far.
func (r *Run) Events() Events { return r.events.read() }

// Finished reports whether the command has ended.
func (r *Run) Finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Until returns as soon as the condition holds, and fails the test if the command ends first. The condition is asked
// many times a second, and may look at anything: a machine's journal, for instance.
func (r *Run) Until(t lab.T, condition func(Events) bool) {
	t.Helper()
	for !condition(r.Events()) {
		select {
		case <-r.done:
			require.FailNow(t, r.title+" ended before the awaited moment", r.result.Output)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Interrupt presses Ctrl-C once.
func (r *Run) Interrupt() {
	if !r.Finished() {
		_ = unix.Kill(-r.pid, unix.SIGINT) // It may just have ended.
	}
}

// Kill ends Pulumi and its plugins as a power cut would. The stack stays locked.
func (r *Run) Kill() {
	if !r.Finished() {
		_ = unix.Kill(r.pid, unix.SIGKILL) // First, so that it cannot record the death of a plugin.
		killSession(r.pid)
	}
}

func killSession(leader int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if pid, err := strconv.Atoi(process.Name()); err == nil {
			if session, err := unix.Getsid(pid); err == nil && session == leader {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

// Wait returns the result once the command has ended.
func (r *Run) Wait(t lab.T) Result {
	t.Helper()
	<-r.done
	if len(r.result.Events) > 0 {
		t.Logf("%s took %.1fs", r.title, r.result.Took.Seconds())
	}
	return r.result
}
