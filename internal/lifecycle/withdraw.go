package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// monitorTime is how long a balancer's monitor takes to drop a member whose port has closed.
const monitorTime = 12 * time.Second

// precaution is how a control plane turns its clients away before its API server restarts.
type precaution int

const (
	noPrecaution precaution = iota
	leavePool
	passVIP
)

func (r *rollout) behindBalancer() bool {
	return r.access.Kind != plan.VIP && r.access.Kind != plan.DNS
}

// applyLive gives a node a config that needs no reboot.
func (r *rollout) applyLive(ctx context.Context, s *survey, n *sighting, text string) error {
	if !n.controlPlane() {
		return r.applyConfig(ctx, &n.machine, text, false)
	}
	next, err := liveconfig.Parse(text)
	if err != nil {
		return err
	}
	switch r.precautionFor(s, n, next) {
	case noPrecaution:
		return r.applyConfig(ctx, &n.machine, text, false)
	case leavePool:
		err = r.withdraw(ctx, s, n)
	case passVIP:
		err = r.passVIP(ctx, s, n)
	}
	if err == nil {
		err = r.applyConfig(ctx, &n.machine, text, false)
	}
	if err != nil {
		r.reinstate(ctx, n)
	}
	return err
}

// precautionFor decides what comes before a config. Talos leaves the VIP with a node whose API server restarts. And an
// API server opens its port seconds before it answers, so a balancer that had no time to drop it would send it calls.
func (r *rollout) precautionFor(s *survey, n *sighting, next *liveconfig.Config) precaution {
	// One of the others may have restarted so lately that the balancer has not taken it back.
	const othersNeeded = 2
	others := 0
	for _, other := range s.state.Nodes {
		if other.ControlPlane && other.Intent == planner.Wanted && other.Health == planner.Healthy && other.Address != n.Address {
			others++
		}
	}
	switch {
	case !liveconfig.RestartsAPIServer(liveconfig.Changes(n.surveyed.Config, next)):
		return noPrecaution
	case n.planned.HoldsVIP && len(r.heirs(s, n)) > 0:
		return passVIP
	case r.behindBalancer() && n.planned.Health == planner.Healthy && others >= othersNeeded:
		return leavePool
	default:
		return noPrecaution
	}
}

func (r *rollout) passVIP(ctx context.Context, s *survey, n *sighting) error {
	text, err := n.surveyed.Config.WithoutVIPs()
	if err != nil {
		return err
	}
	return r.releaseVIP(ctx, s, n, text)
}

// withdraw turns clients away from a control plane. A closed port costs them no time, unlike one that is open and
// does not answer, or a machine that is off.
func (r *rollout) withdraw(ctx context.Context, s *survey, n *sighting) error {
	text, err := n.surveyed.Config.Withdrawn()
	if err != nil {
		return err
	}
	if err := r.releaseVIP(ctx, s, n, text); err != nil {
		return err
	}
	// Only a working kubelet closes the port, and only a node that served has clients to lose.
	if n.surveyed.Kubelet.Up && n.object != nil && n.planned.Health >= planner.Serving {
		if err := r.awaitWithdrawal(ctx, n); err != nil {
			return err
		}
	}
	if !r.behindBalancer() {
		return nil
	}
	return r.pauseUntil(ctx, time.Now().Add(monitorTime), "the load balancer to drop "+n.String())
}

// awaitWithdrawal can take 20 seconds, which is how often the kubelet asks Talos for its static pods.
func (r *rollout) awaitWithdrawal(ctx context.Context, n *sighting) error {
	return diagnose.Wait(ctx, r.goal(diagnose.Etcd, n.String()+" to close its API server's port", &n.machine), func(ctx context.Context) error {
		if r.look(ctx, &n.machine); n.report == nil {
			return n.trouble
		}
		var view kubeView
		if err := r.viewControlPlanes(ctx, &view); err != nil {
			return err
		}
		pod := n.report.Pods[0]
		if mirror := view.mirrorOf(n.report, pod); !pod.Current || mirror == nil || !mirror.mirrors(pod) {
			return errors.New("the kubelet still runs the API server that clients can reach")
		}
		return nil
	})
}

// reinstate undoes a precaution after a change that failed or was interrupted. If it cannot, the next run does.
func (r *rollout) reinstate(ctx context.Context, n *sighting) {
	if text, err := n.surveyed.Config.Text(nil); err == nil {
		_, _ = r.sendConfig(context.WithoutCancel(ctx), &n.machine, withoutReboot(text))
	}
}
