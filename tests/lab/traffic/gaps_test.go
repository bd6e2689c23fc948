package main

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestGapsAreThoseOfTheWorstServedCaller(t *testing.T) {
	start := time.Now()
	at := func(tenths int) time.Time { return start.Add(time.Duration(tenths) * 100 * time.Millisecond) }
	ok := func(began, ended int) call { return call{began: at(began), ended: at(ended)} }
	failed := func(began, ended int) call {
		return call{began: at(began), ended: at(ended), err: errors.New("EOF")}
	}
	steady := []call{ok(0, 5), ok(6, 10), ok(11, 15), ok(16, 20), ok(21, 25), ok(26, 30)}

	for name, tc := range map[string]struct {
		history []call
		want    gaps
	}{
		"a slow success": {[]call{ok(0, 1), ok(2, 28)}, gaps{longest: 2700 * time.Millisecond, disturbed: 2800 * time.Millisecond, calls: 8}},
		"quick failures": {
			[]call{ok(0, 1), failed(2, 3), failed(10, 11), ok(20, 21)},
			gaps{longest: 2 * time.Second, disturbed: 1100 * time.Millisecond, calls: 10, failed: 2},
		},
		"a call that still hangs":    {[]call{ok(0, 1)}, gaps{longest: 2900 * time.Millisecond, calls: 7}},
		"a failure before the start": {append([]call{failed(-90, -40)}, steady...), gaps{longest: 500 * time.Millisecond, calls: 12}},
	} {
		tc.want.period = 3 * time.Second
		require.Equal(t, tc.want, gapsOf([][]call{steady, tc.history}, start, at(30)), name)
	}
}
