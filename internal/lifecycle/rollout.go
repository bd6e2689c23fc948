package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/blang/semver"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// maxRepeats is how often a step may be taken in a row without effect.
	maxRepeats = 3
	// doubtPeriod is how long a node must look unhealthy before it is treated so. Such a node skips
	// gates, and an election or a restart must not be mistaken for a fault.
	doubtPeriod = proofPeriod + 2*time.Second
)

// Rollout brings a bootstrapped cluster to the wanted members, configs and versions, and returns once
// it is healthy. It stops with a [DriftError] rather than do what the step from the past to want does not imply.
func Rollout(ctx context.Context, want RolloutRequest, past Past, reporter cluster.Reporter) (Findings, error) {
	r, err := newRollout(want, past, reporter)
	if err != nil {
		return Findings{}, err
	}
	defer r.close()
	err = r.run(ctx)
	return Findings{Unerased: r.unerased()}, err
}

func (r *rollout) run(ctx context.Context) error {
	if err := r.tryBackupDirectory(); err != nil {
		return err
	}

	var last planner.Step
	for repeats := 0; ; {
		s, step, err := r.awaitStep(ctx)
		if err != nil {
			return err
		}
		if step.Action == planner.Done {
			return r.finish(ctx, s)
		}
		if repeats++; !reflect.DeepEqual(step, last) {
			last, repeats = step, 1
		}
		if repeats > maxRepeats && step.Action == planner.Join {
			return errNotInstalled(s.machines(step)...)
		}
		if repeats > maxRepeats {
			return fmt.Errorf("the %s step has had no effect on %s %d times; check that nothing else manages the node",
				step.Action, names(s.machines(step)), maxRepeats)
		}
		if err := r.backUp(ctx, s, step); err != nil {
			return err
		}
		if err := r.take(ctx, s, step); err != nil {
			return err
		}
	}
}

func (r *rollout) finish(ctx context.Context, s *survey) error {
	// The next run may begin at once, and knows nothing of this one.
	if len(s.members()) > 1 {
		if err := r.awaitVIPQueue(ctx); err != nil {
			return err
		}
	}
	if err := r.spreadDNS(ctx, s); err != nil {
		r.warn("the pods of cluster DNS may all be on one node, and none could be moved: %v", err)
	}
	return r.syncManifests(ctx, s)
}

// rollout is one run. All that it remembers can be lost without harm.
type rollout struct {
	*fleet
	want         RolloutRequest
	past         Past
	talosVersion semver.Version
	kube         *cluster.Kubernetes
	// records has the wanted nodes first, then all others that have been seen.
	records []*record
	// since holds when each condition that lasts was first seen.
	since sync.Map
	// vipQueueClears is when the VIP's election will have forgotten the nodes that left it.
	vipQueueClears time.Time
	// observing says that this is a refresh, which reports even what an unfinished rollout left.
	observing bool
	// evicting keeps two drains from each relying on a DNS pod that the other evicts.
	evicting sync.Mutex
}

// record is a machine and what a rollout has learned about it.
type record struct {
	machine
	intent planner.Intent
	// verdict is the node's own word on today's config, where it differs from the prediction.
	verdict planner.Change
	// stale asks the next survey to look again.
	stale            bool
	revived, removed bool
	// keptConfig says that it was removed without being erased.
	keptConfig bool
	// before is its config in the last rollout, once that was needed.
	before *liveconfig.Config
}

func newRollout(want RolloutRequest, past Past, reporter cluster.Reporter) (*rollout, error) {
	version, err := semver.ParseTolerant(want.TalosVersion)
	if err != nil {
		return nil, fmt.Errorf("talosVersion: %w", err)
	}
	r := &rollout{want: want, past: past, talosVersion: version}
	urls := want.Access.KubernetesURLs()
	for _, node := range want.Nodes {
		r.records = append(r.records, &record{machine: machine{Node: node}})
		if want.Access.Metal && node.Role == plan.ControlPlane {
			// These keep a broken VIP from blocking its own repair.
			urls = append(urls, "https://"+netip.AddrPortFrom(node.Address, plan.KubernetesPort).String())
		}
	}
	last := r.last()
	for _, node := range last.Nodes {
		rec := r.recordAt(node.Address)
		if rec == nil {
			node.Config = ""
			rec = &record{machine: machine{Node: node}, intent: planner.Departing}
			r.records = append(r.records, rec)
		}
		if rec.MachineID == node.MachineID {
			rec.known = &node
		}
	}
	if r.fleet, err = newFleet(want.Access, want.Nodes, want.NodeTimeout, reporter); err != nil {
		return nil, err
	}
	r.author, r.dropsExtensions = want.Author, want.Access.Metal && want.keepsSchematic() && !last.keepsSchematic()
	r.kube, err = cluster.NewKubernetes(want.Access.Authorities, urls...)
	return r, err
}

func (r *rollout) close() {
	r.talos.Close()
	r.kube.Close()
}

func (r *rollout) recordAt(addresses ...netip.Addr) *record {
	for _, known := range r.records {
		if slices.Contains(addresses, known.Address) {
			return known
		}
	}
	return nil
}

// awaitStep returns the next step that does something, waiting for as long as the planner says to.
func (r *rollout) awaitStep(ctx context.Context) (s *survey, step planner.Step, err error) {
	replan := func(ctx context.Context) (err error) {
		if s, err = r.survey(ctx); err == nil {
			step = planner.Next(s.state)
			s.markStale(step)
		}
		return err
	}
	deadlines, doubted := map[netip.Addr]time.Time{}, ""
	for err = replan(ctx); err == nil; {
		switch {
		case step.Action == planner.Wait:
			// The wait starts afresh for each node that heads it, but a node that flaps gains no time.
			head := step.Nodes[0].Address
			if deadlines[head].IsZero() {
				deadlines[head] = time.Now().Add(r.timeout)
			}
			goal, quorum := r.goal(r.lastLink(), names(s.machines(step))+" to be healthy", s.machines(step)...), s.state.Quorum
			goal.Timeout = max(time.Until(deadlines[head]).Round(time.Second), time.Second)
			err = diagnose.Wait(ctx, goal, func(ctx context.Context) error {
				if err := replan(ctx); err != nil {
					return err
				}
				quorum = s.state.Quorum
				if step.Action != planner.Wait || step.Nodes[0].Address != head {
					return nil
				}
				return s.troubles(step)
			})
			if err != nil && !quorum && ctx.Err() == nil {
				err = fmt.Errorf("%s\n%w", r.saveSurvivors(ctx), err)
			}
		case s.inDoubt(step):
			if subjects := names(s.machines(step)); subjects != doubted {
				doubted = subjects
				r.reporter.Status("checking whether " + subjects + " will recover")
			}
			if err = pause(ctx, time.Second); err == nil {
				err = replan(ctx)
			}
		default:
			return s, step, nil
		}
	}
	return nil, step, err
}

// lastLink is how far a healthy node gets along the chain.
func (r *rollout) lastLink() diagnose.Link {
	if r.want.CloudControllerPending {
		return diagnose.Kubelet
	}
	return diagnose.Initialized
}

// take carries out a step, on all of its nodes at once.
func (r *rollout) take(ctx context.Context, s *survey, step planner.Step) error {
	var work func(context.Context, *survey, *sighting) error
	limit := parallelCalls
	switch step.Action {
	case planner.Join:
		work = r.join
	case planner.Revive:
		work = r.revive
	case planner.Tidy:
		work = r.tidy
	case planner.Evict:
		work = r.evict
	case planner.Remove:
		work, limit = r.remove, max(limit, r.want.WorkerBatchSize)
		if err := r.checkVolumes(ctx, s); err != nil {
			return err
		}
	case planner.Configure:
		work, limit = r.configure, max(limit, r.want.WorkerBatchSize)
	case planner.Upgrade:
		work, limit = r.upgrade, max(limit, r.want.WorkerBatchSize)
		if err := r.checkUpgrades(s); err != nil {
			return err
		}
	case planner.Advance:
		work = func(ctx context.Context, s *survey, n *sighting) error { return r.advance(ctx, s, n, step.Component) }
	case planner.Stop:
		return r.driftError(s, step)
	case planner.Clash:
		return fmt.Errorf("%s is the only etcd member, and a new machine has its hostname; give the new machine another", names(s.machines(step)))
	default:
		return errLost
	}
	return each(s.machines(step), limit, func(m *machine) error { return work(ctx, s, s.nodes[m.Address]) })
}

var errLost = errors.New("no control plane has etcd data, so the cluster's state is lost, and nothing was started over it. " +
	"If a control plane that has the data is only switched off, start it. Otherwise set recovery.snapshot to an etcd snapshot " +
	"to restore the cluster, or recovery.startEmpty to begin with an empty one. Recovery runs when its settings change: " +
	"if they are still there from an earlier time, change them, or deploy once without them")
