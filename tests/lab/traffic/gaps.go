package main

import (
	"fmt"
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

// gaps is what some callers met with.
type gaps struct {
	// longest is the most that any one caller waited from a success to its next.
	longest time.Duration
	// disturbed runs from the start to the end of the last call that failed or was slow.
	disturbed     time.Duration
	calls, failed int
	// period is how long they called.
	period time.Duration
}

func (g gaps) String() string {
	return fmt.Sprintf("%s; calls failed or were slow for %s", seconds(g.longest), seconds(g.disturbed))
}

// gapsOf sums up each caller's calls between two moments, which count as successes.
func gapsOf(histories [][]call, start, end time.Time) (g gaps) {
	g.period = end.Sub(start)
	for _, history := range histories {
		served := start
		for _, c := range history {
			if c.ended.Before(start) {
				continue
			}
			g.calls++
			if c.err != nil || c.ended.Sub(c.began) >= slowCall {
				g.disturbed = max(g.disturbed, c.ended.Sub(start))
			}
			if c.err != nil {
				g.failed++
				continue
			}
			g.longest, served = max(g.longest, c.ended.Sub(served)), c.ended
		}
		g.longest = max(g.longest, end.Sub(served))
	}
	return g
}

// gapsDuring calls the API for as long as the work takes.
func gapsDuring(t lab.T, clients *lab.Cluster, work func(*callers)) gaps {
	c := startCallers(t, clients)
	defer c.stop()
	start := time.Now()
	work(c)
	return gapsOf(c.histories(), start, time.Now())
}

// gapsAfterKill cuts a machine's power, and calls the API until it is calm again.
func gapsAfterKill(t lab.T, clients *lab.Cluster, victim *fabric.Machine) gaps {
	return gapsDuring(t, clients, func(c *callers) {
		require.NoError(t, victim.PowerOff())
		for cut := time.Now(); ; time.Sleep(250 * time.Millisecond) {
			now := time.Now()
			recent := gapsOf(c.histories(), now.Add(-calmPeriod), now)
			if now.Sub(cut) > calmPeriod && recent.disturbed == 0 && recent.longest < slowCall {
				return
			}
			require.Less(t, now.Sub(cut), patience, "the API has not recovered")
		}
	})
}
