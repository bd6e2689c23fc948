package host

import (
	"context"
	"log"
	"reflect"
	"sync"
	"time"
)

// Group is a set of goroutines that stop together.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc
	wg     sync.WaitGroup
}

// NewGroup returns a group that also ends with ctx.
func NewGroup(ctx context.Context) *Group {
	ctx, cancel := context.WithCancel(ctx)
	return &Group{ctx: ctx, cancel: cancel}
}

// Go starts a goroutine in the group.
func (g *Group) Go(run func(context.Context)) {
	g.wg.Go(func() { run(g.ctx) })
}

// Stop ends the goroutines and waits for them. A nil group is already stopped.
func (g *Group) Stop() {
	if g != nil {
		g.cancel()
		g.wg.Wait()
	}
}

// Supervise keeps run going with the settings that want derives from the state: it stops run when want reports
// false, and starts it afresh when the settings change. It returns once ctx and run have ended.
func Supervise[Settings any](ctx context.Context, h *Host, want func(State) (Settings, bool), run func(context.Context, Settings)) {
	var (
		running *Group
		current Settings
	)
	for state := range h.States(ctx) {
		settings, wanted := want(state)
		if running != nil && wanted && reflect.DeepEqual(settings, current) {
			continue
		}
		running.Stop()
		running, current = nil, settings
		if wanted {
			running = NewGroup(ctx)
			running.Go(func(ctx context.Context) { run(ctx, settings) })
		}
	}
	running.Stop()
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

const (
	firstRetryPause   = 200 * time.Millisecond
	longestRetryPause = 1500 * time.Millisecond
)

// Retry calls try until it succeeds, logging each new kind of failure. It reports false if ctx ends first.
func Retry(ctx context.Context, logger *log.Logger, what string, try func() error) bool {
	var last string
	for pause := firstRetryPause; ctx.Err() == nil; pause = min(2*pause, longestRetryPause) {
		err := try()
		if err == nil {
			return true
		}
		if err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			logger.Printf("%s: %v", what, err)
		}
		Sleep(ctx, pause)
	}
	return false
}

// Changes ticks at once, and then whenever the part of the state that view picks has changed, until ctx ends.
func Changes[View any](ctx context.Context, h *Host, view func(State) View) <-chan time.Time {
	ticks := make(chan time.Time, 1)
	go Supervise(ctx, h,
		func(s State) (View, bool) { return view(s), true },
		func(context.Context, View) {
			select {
			case ticks <- time.Now():
			default:
			}
		})
	return ticks
}
