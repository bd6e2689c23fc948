package lifecycle

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/probe"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// vipLease outlasts the etcd lease by which a node keeps its place in the VIP's election.
	vipLease = 62 * time.Second
	// staleWatchLife is how long a watch that was opened through the VIP's last holder can go unnoticed.
	staleWatchLife = constants.KubePrismKeepAlivePeriod + 3*time.Second
)

// keepsItsPlace has the releases on which a node that waits for the VIP stays in the queue after it has given up. The
// VIP would pass to it, and be nobody's until its lease ran out.
var keepsItsPlace = semver.MustParseRange("<1.12.11 || >=1.13.0-0 <1.13.8")

// vipOf returns the address that a control plane shares with others. It is invalid for other kinds of endpoint.
func (f *fleet) vipOf(node cluster.Node) netip.Addr {
	endpoint, err := url.Parse(f.access.InternalURLOf(node))
	if err != nil || f.access.Kind != plan.VIP {
		return netip.Addr{}
	}
	vip, _ := netip.ParseAddr(endpoint.Hostname())
	return vip
}

func (f *fleet) holdsVIP(ctx context.Context, node cluster.Node) bool {
	vip := f.vipOf(node)
	if !vip.IsValid() {
		return false
	}
	_, err := probe.Link(ctx, f.talos.Node(node.Address), vip)
	return err == nil
}

// heirs returns the control planes that serve, and would take a node's VIP from it.
func (r *rollout) heirs(s *survey, n *sighting) (heirs []cluster.Node) {
	for _, planned := range s.state.Nodes {
		other := s.nodes[planned.Address]
		if other != n && planned.ControlPlane && planned.Health >= planner.Serving && other.report.Config.SharesVIP(r.vipOf(n.Node)) {
			heirs = append(heirs, other.Node)
		}
	}
	return heirs
}

// releaseVIP gives a node a config without its VIP. If it held that, this returns once an heir does.
func (r *rollout) releaseVIP(ctx context.Context, s *survey, n *sighting, text string) error {
	held, heirs := r.holdsVIP(ctx, n.Node), r.heirs(s, n)
	if held {
		if err := r.awaitVIPQueue(ctx); err != nil {
			return err
		}
	}
	if err := r.applyConfig(ctx, &n.machine, text, false); err != nil {
		return err
	}
	if !held && n.surveyed.Config.SharesVIP(r.vipOf(n.Node)) && keepsItsPlace(n.surveyed.Talos) {
		r.vipQueueClears = time.Now().Add(vipLease)
	}
	if !held || len(heirs) == 0 {
		return nil
	}
	defer func() { r.vipMoved.Store(new(time.Now())) }()
	return diagnose.Wait(ctx, r.goal(diagnose.Etcd, "the VIP to move away from "+n.String(), &n.machine), func(ctx context.Context) error {
		if !slices.ContainsFunc(heirs, func(heir cluster.Node) bool { return r.holdsVIP(ctx, heir) }) {
			return errors.New("no other control plane holds it")
		}
		return nil
	})
}

// awaitVIPQueue comes before anything that may move the VIP. The Talos API does not show etcd's keys, so only the clock
// tells.
func (r *rollout) awaitVIPQueue(ctx context.Context) error {
	return r.pauseUntil(ctx, r.vipQueueClears, "the VIP's election to forget the control planes that left")
}

// awaitWatches comes before pods move. Until its watch is renewed, kube-proxy goes on sending to pods that are gone.
func (r *rollout) awaitWatches(ctx context.Context) error {
	moved := r.vipMoved.Load()
	if moved == nil {
		return nil
	}
	return r.pauseUntil(ctx, moved.Add(staleWatchLife), "the nodes to follow the VIP")
}

func (r *rollout) pauseUntil(ctx context.Context, end time.Time, what string) error {
	if time.Now().After(end) {
		return nil
	}
	r.reporter.Status("waiting for " + what)
	return pause(ctx, time.Until(end))
}
