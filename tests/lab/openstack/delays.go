package openstack

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// Delays are how long a real cloud takes over what the lab does in moments.
type Delays struct {
	// Balancer is how long a new load balancer stays PENDING_CREATE, and BalancerWrite how long each change keeps it
	// PENDING_UPDATE. Octavia's own work counts towards both.
	Balancer, BalancerWrite time.Duration
	// Boot is how long a server stays silent once Nova calls it ACTIVE.
	Boot time.Duration
}

// SetDelays slows down what is made from now on. Call it while no load balancer is being changed.
func (c *Cloud) SetDelays(t lab.T, delays Delays) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outside.delays = delays
	// oslab/delays.py reads this.
	settings := fmt.Appendf(nil, `{"create": %g, "write": %g}`, delays.Balancer.Seconds(), delays.BalancerWrite.Seconds())
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(c.cloudsFile), "delays.json"), settings, 0o600))
}
