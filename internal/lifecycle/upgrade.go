package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
)

// refusedUpgradePause spaces out the attempts, since Talos leaks connections to etcd each time its check of etcd fails.
const refusedUpgradePause = 15 * time.Second

func (r *rollout) needsUpgrade(report *probe.Report) bool {
	return !report.Talos.EQ(r.talosVersion) || schematicOf(report) != r.wantedSchematic(report)
}

func schematicOf(report *probe.Report) string {
	return cmp.Or(report.Schematic, machineconfig.EmptySchematic)
}

// installed returns what a node runs, as at the end of an installer's name.
func installed(report *probe.Report) string {
	return schematicOf(report) + ":v" + report.Talos.String()
}

func (r *rollout) keepsSchematics() bool { return r.want.keepsSchematic() && !r.dropsExtensions }

func (r *rollout) wantedSchematic(report *probe.Report) string {
	if r.keepsSchematics() {
		return schematicOf(report)
	}
	return r.want.Installer.Schematic
}

// upgrade installs the wanted Talos on a node.
func (r *rollout) upgrade(ctx context.Context, s *survey, n *sighting) error {
	request := &machineapi.UpgradeRequest{
		// Preserve is not set: since Talos 1.8 it only turns off Talos's own check of etcd, which comes after the pull.
		Image: fmt.Sprintf("%s/%s:v%s", r.want.Installer.Repository, r.wantedSchematic(n.report), r.talosVersion),
		// Talos refuses while any member is down, even when it is this one.
		Force: n.controlPlane() && n.planned.Health == planner.Down,
	}
	if err := r.relieve(ctx, s, n); err != nil {
		return err
	}
	err := r.restart(ctx, &n.machine, "upgrade to Talos v"+r.talosVersion.String(), func(ctx context.Context) error {
		_, err := r.talos.Node(n.Address).Upgrade(ctx, request, cluster.CallTimeout(r.timeout))
		if message := status.Convert(err).Message(); err != nil && strings.Contains(message, "installer image") {
			return cluster.Permanent(fmt.Errorf("%s; check talosVersion and extensions, and that the node can reach the registry", message))
		}
		if err != nil && !transient(err) && !cluster.IsPermanent(finalIfRefused(err)) {
			_ = pause(ctx, refusedUpgradePause) // The wait notices an interruption by itself.
		}
		return err
	})
	if err != nil {
		r.uncordon(ctx, n)
		return err
	}
	if r.needsUpgrade(n.report) {
		r.uncordon(ctx, n)
		return fmt.Errorf("%s came back on Talos v%s after installing %s: the new system did not install or did not boot, and Talos went back "+
			"to the old one. The nodes after it were not changed. See the machine's console, and set talosVersion to a version that works",
			n, n.report.Talos, request.GetImage())
	}
	n.verdict = planner.Unchanged
	return r.settle(ctx, n, "its upgrade to Talos v"+r.talosVersion.String())
}
