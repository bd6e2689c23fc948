package act

import (
	"context"
	"errors"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// configure gives a node the desired config. If the node will take it otherwise than the planner
// assumed, it only records that, and the planner decides again.
func (a *Actor) configure(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	text, err := n.Desired.Text(n.Held)
	if err != nil {
		return err
	}
	reboot, err := a.sender.NeedsReboot(ctx, n, text)
	switch {
	case errors.Is(err, errRefused) && n.Planned.Upgrade:
		n.Verdict = planner.Refused
		return nil
	case err != nil:
		return err
	case reboot && n.Planned.Config != planner.Reboot:
		n.Verdict = planner.Reboot
		return nil
	case reboot:
		if err := a.drainAndYieldLeader(ctx, s, n); err != nil {
			return err
		}
		err = a.applyWithReboot(ctx, s, n, text)
	default:
		err = a.applyLive(ctx, s, n, text)
	}
	if err != nil {
		a.uncordon(ctx, n)
		return err
	}
	n.Verdict = planner.Unchanged
	return a.awaitHealthy(ctx, n, "its config changed")
}

// drainAndYieldLeader takes a node's pods and its leadership of etcd away, before it goes down.
func (a *Actor) drainAndYieldLeader(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	// A new leader of etcd would also start the leases in that queue afresh.
	if n.ControlPlane() && (n.Intent == planner.Wanted || n.Planned.HoldsVIP) {
		if err := a.awaitVIPQueue(ctx); err != nil {
			return err
		}
	}
	if err := a.drain(ctx, n); err != nil {
		return err
	}
	if n.ControlPlane() && n.Planned.Health >= planner.Voting && len(s.Members()) > 1 {
		// If this fails, etcd elects another leader a moment later.
		_, _ = a.Talos.Node(n.Address).EtcdForfeitLeadership(ctx, &machineapi.EtcdForfeitLeadershipRequest{})
	}
	err := a.recheck(ctx, s, n)
	if err != nil {
		a.uncordon(ctx, n)
	}
	return err
}

// recheck makes sure that the members on which a step relied still vote, since a drain can take long.
func (a *Actor) recheck(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	if !n.ControlPlane() || n.Planned.Health == planner.Down {
		return nil
	}
	var others []*observe.Node
	for _, other := range s.State.Nodes {
		if other.Address != n.Address && other.Membership == planner.Voter && other.Health >= planner.Voting {
			others = append(others, &observe.Node{Node: desired.Node{Name: s.Nodes[other.Address].Name, Role: n.Role, Address: other.Address}})
		}
	}
	return diagnose.Wait(ctx, a.Goal(diagnose.Etcd, "the other control planes to stand in for "+n.String(), others...), func(ctx context.Context) error {
		return observe.Each(others, observe.ParallelCalls, func(n *observe.Node) error { return a.EtcdVotes(ctx, n) })
	})
}
