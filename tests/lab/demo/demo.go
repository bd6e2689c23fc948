// Package demo runs a story in the lab for a person to watch.
package demo

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

// Main is the whole of a demo's main function: it provides the tools, enters the lab, and plays.
func Main(play func(t lab.T), needs ...tools.Tool) {
	lab.Run(func() int {
		ctx, cancel := context.WithCancel(context.Background())
		s := &show{ctx: ctx}
		untilFailure(func() { play(s) })
		cancel()
		for _, cleanup := range slices.Backward(s.cleanups) {
			untilFailure(cleanup)
		}
		if s.Failed() {
			return 1
		}
		Sayf("Done. The lab is gone, and has left nothing running")
		return 0
	}, needs...)
}

// Sayf announces the next part of the story.
func Sayf(format string, args ...any) {
	fmt.Printf("\n==> "+format+"\n", args...)
}

func untilFailure(work func()) {
	var done sync.WaitGroup
	done.Go(work)
	done.Wait()
}

// show is to a demo what testing.T is to a test.
type show struct {
	ctx    context.Context
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

func (s *show) Helper()                  {}
func (s *show) Name() string             { return "demo" }
func (s *show) Context() context.Context { return s.ctx }
func (s *show) Failed() bool             { return s.failed.Load() }

// Logf keeps the lab's remarks out of the story, until it goes wrong.
func (s *show) Logf(format string, args ...any) {
	if s.Failed() {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
}

func (s *show) Errorf(format string, args ...any) {
	s.failed.Store(true)
	s.Logf(format, args...)
}

func (s *show) FailNow() {
	s.failed.Store(true)
	runtime.Goexit()
}

func (s *show) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}
