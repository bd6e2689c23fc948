// Package bootstrap starts etcd in a new cluster, or in one that has lost it.
package bootstrap

import (
	"context"
	"errors"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/act"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// Request asks for etcd to be started, once.
type Request struct {
	desired.Author
	// Access is the way to the cluster, with its authorities.
	Access desired.Access `json:"access"`
	// ControlPlanes are the nodes that run etcd. The first is the one to bootstrap.
	ControlPlanes []desired.Node `json:"controlPlanes"`
	// Snapshot is an etcd snapshot to start from, or empty.
	Snapshot string `json:"snapshot,omitempty"`
	// Bucket has the snapshot, unless that is a local file.
	Bucket *bucket.Bucket `json:"bucket,omitempty"`
	// Adopt allows for control planes that something else has configured.
	Adopt bool `json:"adopt,omitempty"`
	// Timeout is how long to wait for the control planes and for etcd.
	Timeout desired.Duration `json:"timeout"`
}

// Run starts etcd on one control plane, once all have said that they have none. If one has,
// it changes nothing and returns false: a live cluster is Rollout's to change, one node at a time.
func Run(ctx context.Context, request Request, reporter diagnose.Reporter) (started bool, err error) {
	if len(request.ControlPlanes) == 0 {
		return false, errors.New("there is no control plane to bootstrap")
	}
	var source snapshot.Source
	if request.Snapshot != "" {
		if source, err = snapshot.Find(ctx, request.Snapshot, request.Bucket); err == nil {
			err = source.Check(ctx)
		}
		if err != nil {
			return false, fmt.Errorf("recovery.snapshot: %w", err)
		}
	}
	fleet, err := observe.NewFleet(request.Access, request.ControlPlanes, request.Timeout, reporter)
	if err != nil {
		return false, err
	}
	defer fleet.Close()
	b := bootstrap{Sender: act.Sender{Fleet: fleet, Author: request.Author}, snapshot: source, adopt: request.Adopt}
	for _, node := range request.ControlPlanes {
		b.nodes = append(b.nodes, &observe.Node{Node: node})
	}

	holder, err := b.prepare(ctx)
	if err != nil {
		return false, err
	}
	if holder != nil {
		return false, b.acceptExisting(ctx, holder)
	}
	chosen := b.nodes[0]
	if err := b.pullEtcd(ctx, chosen); err != nil {
		return false, err
	}
	if started, err = b.start(ctx, chosen); err != nil {
		return false, err
	}
	return started, b.awaitEtcd(ctx, chosen)
}

type bootstrap struct {
	act.Sender
	nodes []*observe.Node
	// snapshot has no name unless there is one.
	snapshot snapshot.Source
	adopt    bool
}

// prepare returns a control plane with etcd data, or nil once all are empty and hold the desired config.
func (b bootstrap) prepare(ctx context.Context) (holder *observe.Node, err error) {
	configured := map[*observe.Node]int{}
	for {
		var outdated []*observe.Node
		err := diagnose.Wait(ctx, b.Goal(diagnose.Clock, "the control planes to be ready for etcd"), func(ctx context.Context) error {
			b.LookAtAll(ctx, b.nodes)
			var unready []error
			for _, n := range b.nodes {
				switch {
				case n.Report != nil && n.Report.Etcd.HasData:
					holder = n
				case n.Blank || n.Report != nil && len(liveconfig.Changes(n.Report.Config, n.Desired)) > 0:
					outdated = append(outdated, n)
				case n.Report == nil:
					unready = append(unready, fmt.Errorf("%s (%s): %w", n, n.Address, n.Trouble))
				case !n.Report.Etcd.Empty:
					unready = append(unready, fmt.Errorf("%s (%s): it is not ready to start etcd", n, n.Address))
				}
			}
			if holder != nil || len(outdated) > 0 {
				return nil
			}
			return errors.Join(unready...)
		})
		if err != nil || holder != nil || len(outdated) == 0 {
			return holder, err
		}
		if err := observe.RefuseUnmanaged(outdated); err != nil && !b.adopt {
			return nil, err
		}
		if err := observe.Each(outdated, 1, (*observe.Node).CheckDisk); err != nil {
			return nil, err
		}
		for _, n := range outdated {
			if configured[n]++; configured[n] > act.MaxRepeats {
				return nil, act.NotInstalled(n)
			}
		}
		if err := observe.Each(outdated, observe.ParallelCalls, func(n *observe.Node) error { return b.configure(ctx, n) }); err != nil {
			return nil, err
		}
	}
}

func (b bootstrap) configure(ctx context.Context, n *observe.Node) error {
	if n.Blank {
		return b.GiveFirstConfig(ctx, n, nil)
	}
	text, err := n.Desired.Text(nil)
	if err != nil {
		return err
	}
	reboot, err := b.NeedsReboot(ctx, n, text)
	if err != nil {
		return err
	}
	return b.Apply(ctx, n, text, reboot)
}

// acceptExisting waits for etcd only when a restore was asked for, which must not pass for done
// while the cluster is still lost.
func (b bootstrap) acceptExisting(ctx context.Context, holder *observe.Node) error {
	if b.snapshot.Name == "" {
		return nil
	}
	if err := b.awaitEtcd(ctx, holder); err != nil {
		return fmt.Errorf("%s was not restored, since %s still has etcd data, which may be newer; to restore, first save that with %s, "+
			"then wipe or replace every control plane: %w", b.snapshot.Name, holder, snapshot.SaveCommands(holder.Address), err)
	}
	return nil
}

// pullEtcd makes the bootstrap call write its data at once. While a bootstrapped node pulls the image
// it still looks empty, and a run that follows a killed one could bootstrap another.
func (b bootstrap) pullEtcd(ctx context.Context, n *observe.Node) error {
	api := b.Talos.Node(n.Address)
	return diagnose.Wait(ctx, b.Goal(diagnose.Etcd, n.String()+" to pull etcd's image", n), func(ctx context.Context) error {
		spec, err := safe.StateGetByID[*etcd.Spec](ctx, api.COSI, etcd.SpecID)
		if err != nil {
			return err
		}
		//nolint:staticcheck // Its successor came with Talos 1.13, and this call stays until 1.18.
		_, err = api.ImagePull(ctx, &machineapi.ImagePullRequest{
			Namespace: common.ContainerdNamespace_NS_SYSTEM, Reference: spec.TypedSpec().Image,
		}, talosclient.CallTimeout(b.Timeout))
		if status.Code(err) == codes.Unimplemented {
			return nil
		}
		return err
	})
}

func (b bootstrap) start(ctx context.Context, n *observe.Node) (started bool, err error) {
	api, restore := b.Talos.Node(n.Address), b.snapshot.Name != ""
	if restore {
		err := diagnose.Wait(ctx, b.Goal(diagnose.Clock, n.String()+" to receive "+b.snapshot.Name, n), func(ctx context.Context) error {
			return b.snapshot.Upload(ctx, api, b.Timeout)
		})
		if err != nil {
			return false, err
		}
	}
	err = diagnose.Wait(ctx, b.Goal(diagnose.Clock, n.String()+" to bootstrap etcd", n), func(ctx context.Context) error {
		request := &machineapi.BootstrapRequest{RecoverEtcd: restore, RecoverSkipHashCheck: b.snapshot.Raw}
		_, err := api.Bootstrap(ctx, request, talosclient.CallTimeout(b.Timeout))
		if status.Code(err) == codes.AlreadyExists {
			return nil
		}
		// A call that got no answer may have worked.
		started = started || err == nil || talosclient.Unanswered(err)
		return err
	})
	return started, err
}

func (b bootstrap) awaitEtcd(ctx context.Context, n *observe.Node) error {
	return diagnose.Wait(ctx, b.Goal(diagnose.Etcd, "etcd to start on "+n.String(), n), func(ctx context.Context) error {
		return b.EtcdVotes(ctx, n)
	})
}
