package act

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// precaution is how a control plane turns its clients away before its API server restarts.
type precaution int

const (
	noPrecaution precaution = iota
	leavePool
	passVIP
)

// applyLive gives a node a config that needs no reboot.
func (a *Actor) applyLive(ctx context.Context, s *observe.Survey, n *observe.Node, text string) error {
	if !n.ControlPlane() {
		return a.sender.Apply(ctx, n, text, false)
	}
	next, err := liveconfig.Parse(text)
	if err != nil {
		return err
	}
	switch a.precautionFor(s, n, next) {
	case noPrecaution:
		return a.sender.Apply(ctx, n, text, false)
	case leavePool:
		err = a.withdraw(ctx, s, n)
	case passVIP:
		err = a.passVIP(ctx, s, n)
	}
	if err == nil {
		err = a.sender.Apply(ctx, n, text, false)
	}
	if err != nil {
		a.reinstate(ctx, n)
	}
	return err
}

// applyWithReboot gives a drained node a config that needs a reboot.
func (a *Actor) applyWithReboot(ctx context.Context, s *observe.Survey, n *observe.Node, text string) error {
	if a.canPassVIP(s, n) {
		if err := a.passVIP(ctx, s, n); err != nil {
			a.reinstate(ctx, n)
			return err
		}
	}
	return a.sender.Apply(ctx, n, text, true)
}

// precautionFor decides what comes before a config. Talos leaves the VIP with a node whose API server restarts. And an
// API server opens its port seconds before it answers, so a balancer that had no time to drop it would send it calls.
func (a *Actor) precautionFor(s *observe.Survey, n *observe.Node, next *liveconfig.Config) precaution {
	// One of the others may have restarted so lately that the balancer has not taken it back.
	const othersNeeded = 2
	others := 0
	for _, other := range s.State.Nodes {
		if other.ControlPlane && other.Intent == planner.Wanted && other.Health == planner.Healthy && other.Address != n.Address {
			others++
		}
	}
	changes := liveconfig.Changes(n.Surveyed.Config, next)
	switch restarts := liveconfig.RestartsAPIServer(changes); {
	// Talos would move the VIP when the kubelet restarts, but without a pause for the calls in flight.
	case a.canPassVIP(s, n) && (restarts || liveconfig.RestartsKubelet(changes)):
		return passVIP
	case !restarts:
		return noPrecaution
	case a.Access.Kind.Balanced && n.Planned.Health == planner.Healthy && others >= othersNeeded:
		return leavePool
	default:
		return noPrecaution
	}
}

func (a *Actor) canPassVIP(s *observe.Survey, n *observe.Node) bool {
	return n.Planned.HoldsVIP && len(a.heirs(s, n)) > 0
}

func (a *Actor) passVIP(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	text, err := n.Surveyed.Config.WithoutVIPs()
	if err != nil {
		return err
	}
	return a.releaseVIP(ctx, s, n, text)
}

// withdraw turns clients away from a control plane. A closed port costs them no time, unlike one that is open and
// does not answer, or a machine that is off.
func (a *Actor) withdraw(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	text, err := n.Surveyed.Config.Withdrawn()
	if err != nil {
		return err
	}
	if err := a.releaseVIP(ctx, s, n, text); err != nil {
		return err
	}
	// Only a working kubelet closes the port, and only a node that served has clients to lose.
	if n.Surveyed.Kubelet.Up && n.Object != nil && n.Planned.Health >= planner.Serving {
		if err := a.awaitWithdrawal(ctx, n); err != nil {
			return err
		}
	}
	if !a.Access.Kind.Balanced {
		return nil
	}
	return a.pauseUntil(ctx, time.Now().Add(plan.DropTime), "the load balancer to drop "+n.String())
}

// awaitWithdrawal can take 20 seconds, which is how often the kubelet asks Talos for its static pods.
func (a *Actor) awaitWithdrawal(ctx context.Context, n *observe.Node) error {
	return diagnose.Wait(ctx, a.Goal(diagnose.Etcd, n.String()+" to close its API server's port", n), func(ctx context.Context) error {
		if a.Look(ctx, n); n.Report == nil {
			return n.Trouble
		}
		if runs, err := a.RunsWrittenAPIServer(ctx, n); !runs {
			return cmp.Or(err, errors.New("the kubelet still runs the API server that clients can reach"))
		}
		return nil
	})
}

// reinstate undoes a precaution after a change that failed or was interrupted. If it cannot, the next run does.
func (a *Actor) reinstate(ctx context.Context, n *observe.Node) {
	if text, err := n.Surveyed.Config.Text(nil); err == nil {
		_, _ = a.sender.send(context.WithoutCancel(ctx), n, withoutReboot(text))
	}
}
