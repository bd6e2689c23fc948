package diagnose

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

type statusLog []string

func (s *statusLog) Status(message string) { *s = append(*s, message) }
func (*statusLog) Warn(string)             {}

// scene is a wait on a simulated clock, with the real intervals.
type scene struct {
	// spoil and reached are given the time since the wait began.
	spoil   func(*facts, time.Duration)
	reached func(time.Duration) error
	// cancelAfter, if set, is when the user interrupts.
	cancelAfter time.Duration

	took     time.Duration
	looks    int
	statuses statusLog
}

func (s *scene) play(t *testing.T) (err error) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if s.cancelAfter > 0 {
			time.AfterFunc(s.cancelAfter, cancel)
		}
		start, w := time.Now(), live
		w.gather = func(context.Context, Goal, int) (facts, error) {
			s.looks++
			f := healthy()
			if s.spoil != nil {
				s.spoil(f, time.Since(start))
			}
			return *f, nil
		}
		goal := Goal{What: "the API", Timeout: 10 * time.Minute, Nodes: []desired.Node{nodeWithSecrets}, Reporter: &s.statuses}
		err = w.wait(ctx, goal, func(context.Context) error { return s.reached(time.Since(start)) })
		s.took = time.Since(start)
	})
	return err
}

func never(time.Duration) error { return io.EOF }

func after(delay time.Duration) func(time.Duration) error {
	return func(elapsed time.Duration) error {
		if elapsed < delay {
			return io.EOF
		}
		return nil
	}
}

func TestShortWaitAsksNoNode(t *testing.T) {
	s := scene{reached: after(5 * time.Second)}
	require.NoError(t, s.play(t))
	assert.Zero(t, s.looks)
	assert.Equal(t, statusLog{"waiting for the API"}, s.statuses)
}

func TestCrashLoopEndsTheWaitWithinAMinute(t *testing.T) {
	for line, restarts := range map[string]int{unknownFlag: 1, `Error: cannot read "hunter2hunter2"`: 2} {
		s := scene{reached: never, spoil: func(f *facts, elapsed time.Duration) {
			// The second restart comes after ten seconds, and Talos may take fifteen to show it.
			if elapsed >= 25*time.Second {
				f.setAPIServer(looping(restarts, 0, line), 0, 1, 2)
			}
		}}
		err := s.play(t)
		assert.ErrorContains(t, err, "gave up waiting for the API: kube-apiserver is crash-looping on cp-1")
		assert.ErrorContains(t, err, line[:len("Error: cannot read")])
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Less(t, s.took, time.Minute)
	}
}

func TestRepairOutlastsThePreviousCrashLoop(t *testing.T) {
	s := scene{reached: after(2 * time.Minute), spoil: func(f *facts, elapsed time.Duration) {
		old := looping(9, 0, unknownFlag)
		old.current = elapsed < 10*time.Second
		f.setAPIServer(old, 0, 1, 2)
	}}
	assert.NoError(t, s.play(t))
}

func TestTimeoutNamesTheFirstBrokenLink(t *testing.T) {
	s := scene{reached: never, spoil: func(f *facts, _ time.Duration) {
		f.nodes[0].clockUnsynced = true
		f.silence(errSilent, 3)
	}}
	err := s.play(t)
	assert.ErrorContains(t, err, "timed out after 10m0s waiting for the API: time is not in sync on cp-1")
	assert.ErrorContains(t, err, "Also seen: no answer on the Talos API from worker-1")
	assert.ErrorIs(t, err, io.EOF)
	require.Len(t, s.statuses, 3, "the status changes only with the finding")
	assert.Contains(t, s.statuses[1], "so far: time is not in sync")
}

func TestTimeoutWithoutAFindingGivesTheLastCheck(t *testing.T) {
	s := scene{reached: never}
	assert.EqualError(t, s.play(t), "timed out after 10m0s waiting for the API: EOF")
}

func TestCancelStopsAtOnce(t *testing.T) {
	s := scene{reached: never, cancelAfter: 2500 * time.Millisecond}
	assert.ErrorIs(t, s.play(t), context.Canceled)
	assert.Equal(t, s.cancelAfter, s.took)
	assert.Zero(t, s.looks)
}

func TestPermanentErrorIsReturnedAsItIs(t *testing.T) {
	refusal := poll.Permanent(errors.New("no"))
	s := scene{reached: func(time.Duration) error { return refusal }}
	assert.Equal(t, refusal, s.play(t))
}

func TestWaitsSideBySideAskNoMoreOftenThanOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var looks atomic.Int32
		w, limit, start := live, NewLooks(), time.Now()
		w.gather = func(context.Context, Goal, int) (facts, error) {
			looks.Add(1)
			return *healthy(), nil
		}
		var waits sync.WaitGroup
		for range 32 {
			waits.Go(func() {
				goal := Goal{Timeout: time.Hour, Reporter: &statusLog{}, Looks: limit}
				assert.NoError(t, w.wait(t.Context(), goal, func(context.Context) error { return after(time.Minute)(time.Since(start)) }))
			})
		}
		waits.Wait()
		assert.InDelta(t, 9, looks.Load(), 1)
	})
}
