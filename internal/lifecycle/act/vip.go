package act

import (
	"context"
	"errors"
	"slices"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

const (
	// vipLease outlasts the etcd lease by which a node keeps its place in the VIP's election.
	vipLease = 62 * time.Second
	// staleWatchLife is how long a watch that was opened through the VIP's last holder can go unnoticed.
	staleWatchLife = constants.KubePrismKeepAlivePeriod + 3*time.Second
	// answerTime is for the calls in flight to be answered. After pauseLimit, Talos ends a pause that the run did not.
	answerTime, pauseLimit = 200 * time.Millisecond, 3 * time.Second
)

// heirs returns the control planes that serve, and would take a node's VIP from it.
func (a *Actor) heirs(s *observe.Survey, n *observe.Node) (heirs []desired.Node) {
	for _, planned := range s.State.Nodes {
		other := s.Nodes[planned.Address]
		if other != n && planned.ControlPlane && planned.Health >= planner.Serving && other.Report.Config.SharesVIP(a.VIPOf(n.Node)) {
			heirs = append(heirs, other.Node)
		}
	}
	return heirs
}

// releaseVIP gives a node a config without its VIP. If it held that, this returns once an heir does.
func (a *Actor) releaseVIP(ctx context.Context, s *observe.Survey, n *observe.Node, text string) error {
	held, heirs := a.HoldsVIP(ctx, n.Node), a.heirs(s, n)
	if held {
		if err := a.awaitVIPQueue(ctx); err != nil {
			return err
		}
	}
	if held && len(heirs) > 0 {
		if err := a.pauseClients(ctx, n, text); err != nil && ctx.Err() == nil {
			a.Warn("%s could not hold back new calls, so those in flight may time out as the VIP moves: %v", n, err)
		}
	}
	if err := a.sender.Apply(ctx, n, text, false); err != nil {
		return err
	}
	if !held && n.Surveyed.Config.SharesVIP(a.VIPOf(n.Node)) && talosversion.KeepsPlaceInVIPQueue(n.Surveyed.Talos) {
		a.vipQueueClears = time.Now().Add(vipLease)
	}
	if !held || len(heirs) == 0 {
		return nil
	}
	defer a.NoteVIPMoved()
	return diagnose.Wait(ctx, a.Goal(diagnose.Etcd, "the VIP to move away from "+n.String(), n), func(ctx context.Context) error {
		if !slices.ContainsFunc(heirs, func(heir desired.Node) bool { return a.HoldsVIP(ctx, heir) }) {
			return errors.New("no other control plane holds it")
		}
		return nil
	})
}

// pauseClients makes the VIP's holder deaf to new calls until it takes the next config. A call that it has received
// cannot be answered once the VIP is gone, and waits for its client's timeout. One that it never received is sent again,
// meets the new holder, and fails at once.
func (a *Actor) pauseClients(ctx context.Context, n *observe.Node, next string) error {
	paused, err := n.Surveyed.Config.Paused()
	if err != nil {
		return err
	}
	// Talos would keep the pause for good if it refused the next config.
	trial := withoutReboot(next)
	trial.DryRun = true
	if _, err := a.sender.send(ctx, n, trial); err != nil && !diffPanicked(err) {
		return err
	}
	if _, err := a.sender.send(ctx, n, &machineapi.ApplyConfigurationRequest{
		Data: []byte(paused), Mode: machineapi.ApplyConfigurationRequest_TRY, TryModeTimeout: durationpb.New(pauseLimit),
	}); err != nil {
		return err
	}
	return poll.Pause(ctx, answerTime)
}

// awaitVIPQueue comes before anything that may move the VIP. The Talos API does not show etcd's keys, so only the clock
// tells.
func (a *Actor) awaitVIPQueue(ctx context.Context) error {
	return a.pauseUntil(ctx, a.vipQueueClears, "the VIP's election to forget the control planes that left")
}

// awaitWatches comes before pods move. Until its watch is renewed, kube-proxy goes on sending to pods that are gone.
func (a *Actor) awaitWatches(ctx context.Context) error {
	moved := a.VIPMoved()
	if moved == nil {
		return nil
	}
	return a.pauseUntil(ctx, moved.Add(staleWatchLife), "the nodes to follow the VIP")
}

func (a *Actor) pauseUntil(ctx context.Context, end time.Time, what string) error {
	if time.Now().After(end) {
		return nil
	}
	a.Reporter.Status("waiting for " + what)
	return poll.Pause(ctx, time.Until(end))
}
