package traffic

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

const (
	// slowCall is the time from which a call that succeeds still counts as disturbed.
	slowCall = time.Second
	// calmPeriod is how long no call must be disturbed for a failover to be over.
	calmPeriod = 6 * time.Second
)

// call is one write to the Kubernetes API.
type call struct {
	began, ended time.Time
	err          error
}

// Gaps is what some callers met with.
type Gaps struct {
	// Longest is the most that any one caller waited from a success to its next.
	Longest time.Duration
	// Silence is the longest time in which no caller had a success.
	Silence time.Duration
	// Disturbed runs from the start to the end of the last call that failed or was slow.
	Disturbed     time.Duration
	Calls, Failed int
	// Period is how long they called.
	Period time.Duration
}

func (g Gaps) String() string {
	return fmt.Sprintf("%.1f s for one caller, %.1f s for all at once; %d of %d calls failed in %.0f s",
		g.Longest.Seconds(), g.Silence.Seconds(), g.Failed, g.Calls, g.Period.Seconds())
}

// gapsOf sums up each caller's calls between two moments, which count as successes.
func gapsOf(histories [][]call, start, end time.Time) (g Gaps) {
	g.Period = end.Sub(start)
	successes := []time.Time{start, end}
	for _, history := range histories {
		served := start
		for _, c := range history {
			if c.ended.Before(start) {
				continue
			}
			g.Calls++
			if c.err != nil || c.ended.Sub(c.began) >= slowCall {
				g.Disturbed = max(g.Disturbed, c.ended.Sub(start))
			}
			if c.err != nil {
				g.Failed++
				continue
			}
			g.Longest, served = max(g.Longest, c.ended.Sub(served)), c.ended
			successes = append(successes, served)
		}
		g.Longest = max(g.Longest, end.Sub(served))
	}
	slices.SortFunc(successes, time.Time.Compare)
	for i, success := range successes[1:] {
		g.Silence = max(g.Silence, success.Sub(successes[i]))
	}
	return g
}

// GapsDuring calls the API for as long as the work takes.
func GapsDuring(t lab.T, clients *lab.Cluster, work func()) Gaps {
	return gapsDuring(t, clients, func(*callers) { work() })
}

func gapsDuring(t lab.T, clients *lab.Cluster, work func(*callers)) Gaps {
	c := startCallers(t, clients)
	defer c.stop()
	start := time.Now()
	work(c)
	return gapsOf(c.histories(), start, time.Now())
}

// GapsAfterKill cuts a machine's power, and calls the API until it is calm again.
func GapsAfterKill(t lab.T, clients *lab.Cluster, victim *fabric.Machine) Gaps {
	return gapsDuring(t, clients, func(c *callers) {
		require.NoError(t, victim.PowerOff())
		for cut := time.Now(); ; time.Sleep(250 * time.Millisecond) {
			now := time.Now()
			recent := gapsOf(c.histories(), now.Add(-calmPeriod), now)
			if now.Sub(cut) > calmPeriod && recent.Disturbed == 0 && recent.Longest < slowCall {
				return
			}
			require.Less(t, now.Sub(cut), patience, "the API has not recovered")
		}
	})
}
