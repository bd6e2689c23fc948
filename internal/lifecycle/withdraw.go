package lifecycle

import (
	"context"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// monitorTime is how long a balancer's monitor takes to drop a member whose port has closed.
const monitorTime = 12 * time.Second

func (r *rollout) behindBalancer() bool {
	return r.access.Kind != plan.VIP && r.access.Kind != plan.DNS
}

// withdraw turns clients away from a control plane. A closed port costs them no time, unlike one that is open and
// does not answer, or a machine that is off.
func (r *rollout) withdraw(ctx context.Context, n *sighting) error {
	text, err := n.report.Config.Withdrawn()
	if err != nil {
		return err
	}
	if err := r.applyConfig(ctx, &n.machine, text, false); err != nil {
		return err
	}
	if !r.behindBalancer() {
		return pause(ctx, reactionTime)
	}
	r.reporter.Status("waiting for the load balancer to drop " + n.String())
	return pause(ctx, monitorTime)
}

// applyLive gives a node a config that needs no reboot.
func (r *rollout) applyLive(ctx context.Context, s *survey, n *sighting, text string) error {
	if n.controlPlane() {
		next, err := liveconfig.Parse(text)
		if err == nil && r.withdrawsFor(s, n, next) {
			err = r.withdraw(ctx, n)
		}
		if err != nil {
			return err
		}
	}
	return r.applyConfig(ctx, &n.machine, text, false)
}

// withdrawsFor reports whether a control plane should be out of the pool when it takes a config. An API server opens
// its port seconds before it answers, and a balancer that had no time to drop it would send it calls meanwhile.
func (r *rollout) withdrawsFor(s *survey, n *sighting, next *liveconfig.Config) bool {
	// One of the others may have restarted so lately that the balancer has not taken it back.
	const othersNeeded = 2
	others := 0
	for _, other := range s.state.Nodes {
		if other.ControlPlane && other.Intent == planner.Wanted && other.Health == planner.Healthy && other.Address != n.Address {
			others++
		}
	}
	return r.behindBalancer() && n.planned.Health == planner.Healthy && others >= othersNeeded &&
		liveconfig.RestartsAPIServer(liveconfig.Changes(n.report.Config, next))
}
