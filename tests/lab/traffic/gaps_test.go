package traffic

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
		want    Gaps
	}{
		"a slow success": {[]call{ok(0, 1), ok(2, 28)}, Gaps{Longest: 2700 * time.Millisecond, Disturbed: 2800 * time.Millisecond, Calls: 8}},
		"quick failures": {
			[]call{ok(0, 1), failed(2, 3), failed(10, 11), ok(20, 21)},
			Gaps{Longest: 2 * time.Second, Disturbed: 1100 * time.Millisecond, Calls: 10, Failed: 2},
		},
		"a call that still hangs":    {[]call{ok(0, 1)}, Gaps{Longest: 2900 * time.Millisecond, Calls: 7}},
		"a failure before the start": {append([]call{failed(-90, -40)}, steady...), Gaps{Longest: 500 * time.Millisecond, Calls: 12}},
	} {
		tc.want.Period, tc.want.Silence = 3*time.Second, 500*time.Millisecond
		require.Equal(t, tc.want, gapsOf([][]call{steady, tc.history}, start, at(30)), name)
	}
}
