package act

import (
	"context"
	"fmt"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// refusedUpgradePause spaces out the attempts, since Talos leaks connections to etcd each time its check of etcd fails.
const refusedUpgradePause = 15 * time.Second

// upgrade installs the wanted Talos on a node.
func (a *Actor) upgrade(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	var image string
	err := diagnose.Wait(ctx, a.Goal(diagnose.TalosAPI, n.String()+" to say how it boots", n), func(ctx context.Context) (err error) {
		image, err = a.InstallerImage(ctx, n)
		return finalIfRefused(err)
	})
	if err != nil {
		return err
	}
	request := &machineapi.UpgradeRequest{
		// Preserve is not set: since Talos 1.8 it only turns off Talos's own check of etcd, which comes after the pull.
		Image: image,
		// Talos refuses while any member is down, even when it is this one.
		Force: n.ControlPlane() && n.Planned.Health == planner.Down,
	}
	if err := a.drainAndYieldLeader(ctx, s, n); err != nil {
		return err
	}
	err = a.sender.restart(ctx, n, "upgrade to Talos v"+a.TalosVersion.String(), func(ctx context.Context) error {
		//nolint:staticcheck // Its successor came with Talos 1.13, and this call stays until 1.18.
		_, err := a.Talos.Node(n.Address).Upgrade(ctx, request, talosclient.CallTimeout(a.Timeout))
		if message := status.Convert(err).Message(); err != nil && strings.Contains(message, "installer image") {
			return poll.Permanent(fmt.Errorf("%s; check talosVersion and extensions, and that the node can reach the registry", message))
		}
		if err != nil && !talosclient.Unanswered(err) && !poll.IsPermanent(finalIfRefused(err)) {
			_ = poll.Pause(ctx, refusedUpgradePause) // The wait notices an interruption by itself.
		}
		return err
	})
	if err != nil {
		a.uncordon(ctx, n)
		return err
	}
	if a.NeedsUpgrade(n) {
		a.uncordon(ctx, n)
		return fmt.Errorf("%s came back on Talos v%s after installing %s: the new system did not install or did not boot, and Talos went back "+
			"to the old one. The nodes after it were not changed. See the machine's console, and set talosVersion to a version that works",
			n, n.Report.Talos, request.GetImage())
	}
	n.Verdict = planner.Unchanged
	return a.awaitHealthy(ctx, n, "its upgrade to Talos v"+a.TalosVersion.String())
}
