package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// configure gives a node today's config. If the node will take it otherwise than the planner
// assumed, it only records that, and the planner decides again.
func (r *rollout) configure(ctx context.Context, s *survey, n *sighting) error {
	text, err := n.today.Text(n.held)
	if err != nil {
		return err
	}
	reboot, err := r.needsReboot(ctx, &n.machine, text)
	switch {
	case errors.Is(err, errRefused) && n.planned.Upgrade:
		n.verdict = planner.Refused
		return nil
	case err != nil:
		return err
	case reboot && n.planned.Config != planner.Reboot:
		n.verdict = planner.Reboot
		return nil
	case reboot:
		if err := r.relieve(ctx, s, n); err != nil {
			return err
		}
		err = r.applyConfig(ctx, &n.machine, text, true)
	default:
		err = r.applyLive(ctx, s, n, text)
	}
	if err != nil {
		r.uncordon(ctx, n)
		return err
	}
	n.verdict = planner.Unchanged
	return r.settle(ctx, n, "its config changed")
}

// advance upgrades one Kubernetes component on a node.
func (r *rollout) advance(ctx context.Context, s *survey, n *sighting, component liveconfig.Component) error {
	image := n.today.Image(component)
	if err := r.pull(ctx, n, component, image); err != nil {
		return err
	}
	held := maps.Clone(n.held)
	delete(held, component)
	text, err := n.today.Text(held)
	if err != nil {
		return err
	}
	if err := r.applyLive(ctx, s, n, text); err != nil {
		return err
	}
	version, _ := image.Version()
	return r.settle(ctx, n, fmt.Sprintf("the upgrade of %s to v%s", component, version))
}

// pull fetches an image while the old one still runs, so that a missing image stops nothing.
func (r *rollout) pull(ctx context.Context, n *sighting, component liveconfig.Component, image liveconfig.Image) error {
	if component == liveconfig.Proxy {
		return nil // It may be disabled, and its DaemonSet rolls by itself.
	}
	request := &machineapi.ImagePullRequest{Namespace: common.ContainerdNamespace_NS_CRI, Reference: string(image)}
	if component == liveconfig.Kubelet {
		request.Namespace = common.ContainerdNamespace_NS_SYSTEM
	}
	return diagnose.Wait(ctx, r.goal(diagnose.TalosAPI, fmt.Sprintf("%s to pull %s", n, image), &n.machine), func(ctx context.Context) error {
		_, err := r.talos.Node(n.Address).ImagePull(ctx, request, cluster.CallTimeout(r.timeout))
		switch {
		case err == nil || status.Code(err) == codes.Unimplemented:
			return nil
		case transient(err):
			return err
		default:
			return cluster.Permanent(fmt.Errorf("%s; check kubernetesVersion, and that the node can reach the registry", status.Convert(err).Message()))
		}
	})
}

// relieve takes a node's pods and its leadership of etcd away, before it goes down.
func (r *rollout) relieve(ctx context.Context, s *survey, n *sighting) error {
	// A new leader of etcd would also start the leases in that queue afresh.
	if n.controlPlane() && (n.intent == planner.Wanted || n.planned.HoldsVIP) {
		if err := r.awaitVIPQueue(ctx); err != nil {
			return err
		}
	}
	if err := r.drain(ctx, n); err != nil {
		return err
	}
	if n.controlPlane() && n.planned.Health >= planner.Voting && len(s.members()) > 1 {
		// If this fails, etcd elects another leader a moment later.
		_, _ = r.talos.Node(n.Address).EtcdForfeitLeadership(ctx, &machineapi.EtcdForfeitLeadershipRequest{})
	}
	err := r.recheck(ctx, s, n)
	if err != nil {
		r.uncordon(ctx, n)
	}
	return err
}

// recheck makes sure that the members on which a step relied still vote, since a drain can take long.
func (r *rollout) recheck(ctx context.Context, s *survey, n *sighting) error {
	if !n.controlPlane() || n.planned.Health == planner.Down {
		return nil
	}
	var others []*machine
	for _, other := range s.state.Nodes {
		if other.Address != n.Address && other.Membership == planner.Voter && other.Health >= planner.Voting {
			others = append(others, &machine{Node: cluster.Node{Name: s.nodes[other.Address].Name, Role: n.Role, Address: other.Address}})
		}
	}
	return diagnose.Wait(ctx, r.goal(diagnose.Etcd, "the other control planes to stand in for "+n.String(), others...), func(ctx context.Context) error {
		return each(others, parallelCalls, func(m *machine) error { return r.etcdVotes(ctx, m) })
	})
}
