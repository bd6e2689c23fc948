package lifecycle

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

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// Bootstrap starts etcd on one control plane, once all have said that they have none. If one has,
// it changes nothing and returns false: a live cluster is Rollout's to change, one node at a time.
func Bootstrap(ctx context.Context, request BootstrapRequest, reporter cluster.Reporter) (started bool, err error) {
	if len(request.ControlPlanes) == 0 {
		return false, errors.New("there is no control plane to bootstrap")
	}
	snapshot := LocalPath(request.Snapshot)
	raw := snapshot != "" && isDatabase(snapshot)
	if snapshot != "" && !raw {
		if err := checkSnapshot(snapshot); err != nil {
			return false, fmt.Errorf("recovery.snapshot: %w", err)
		}
	}
	f, err := newFleet(request.Access, request.ControlPlanes, request.Timeout, reporter)
	if err != nil {
		return false, err
	}
	defer f.talos.Close()
	f.author = request.Author
	b := bootstrap{fleet: f, snapshot: snapshot, raw: raw}
	for _, node := range request.ControlPlanes {
		b.machines = append(b.machines, &machine{Node: node})
	}

	holder, err := b.prepare(ctx)
	if err != nil {
		return false, err
	}
	if holder != nil {
		return false, b.acceptExisting(ctx, holder)
	}
	chosen := b.machines[0]
	if err := b.pullEtcd(ctx, chosen); err != nil {
		return false, err
	}
	if started, err = b.start(ctx, chosen); err != nil {
		return false, err
	}
	return started, b.awaitEtcd(ctx, chosen)
}

type bootstrap struct {
	*fleet
	machines []*machine
	snapshot string
	// raw says that the snapshot is a copy of a member's own db.
	raw bool
}

// prepare returns a control plane with etcd data, or nil once all are empty and hold today's config.
func (b bootstrap) prepare(ctx context.Context) (holder *machine, err error) {
	configured := map[*machine]int{}
	for {
		var outdated []*machine
		err := diagnose.Wait(ctx, b.goal(diagnose.Clock, "the control planes to be ready for etcd"), func(ctx context.Context) error {
			b.lookAtAll(ctx, b.machines)
			var unready []error
			for _, m := range b.machines {
				switch {
				case m.report != nil && m.report.Etcd.HasData:
					holder = m
				case m.blank || m.report != nil && len(liveconfig.Changes(m.report.Config, m.today)) > 0:
					outdated = append(outdated, m)
				case m.report == nil:
					unready = append(unready, fmt.Errorf("%s (%s): %w", m, m.Address, m.trouble))
				case !m.report.Etcd.Empty:
					unready = append(unready, fmt.Errorf("%s (%s): it is not ready to start etcd", m, m.Address))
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
		if err := each(outdated, 1, (*machine).checkDisk); err != nil {
			return nil, err
		}
		for _, m := range outdated {
			if configured[m]++; configured[m] > maxRepeats {
				return nil, errNotInstalled(m)
			}
		}
		if err := each(outdated, parallelCalls, func(m *machine) error { return b.configure(ctx, m) }); err != nil {
			return nil, err
		}
	}
}

func (b bootstrap) configure(ctx context.Context, m *machine) error {
	if m.blank {
		return b.giveFirstConfig(ctx, m, nil)
	}
	text, err := m.today.Text(nil)
	if err != nil {
		return err
	}
	reboot, err := b.needsReboot(ctx, m, text)
	if err != nil {
		return err
	}
	return b.applyConfig(ctx, m, text, reboot)
}

// acceptExisting waits for etcd only when a restore was asked for, which must not pass for done
// while the cluster is still lost.
func (b bootstrap) acceptExisting(ctx context.Context, holder *machine) error {
	if b.snapshot == "" {
		return nil
	}
	if err := b.awaitEtcd(ctx, holder); err != nil {
		return fmt.Errorf("%s was not restored, since %s still has etcd data, which may be newer; to restore, first save that with %s, "+
			"then wipe or replace every control plane: %w", b.snapshot, holder, saveCommands(holder), err)
	}
	return nil
}

// pullEtcd makes the bootstrap call write its data at once. While a bootstrapped node pulls the image
// it still looks empty, and a run that follows a killed one could bootstrap another.
func (b bootstrap) pullEtcd(ctx context.Context, m *machine) error {
	api := b.talos.Node(m.Address)
	return diagnose.Wait(ctx, b.goal(diagnose.Etcd, m.String()+" to pull etcd's image", m), func(ctx context.Context) error {
		spec, err := safe.StateGetByID[*etcd.Spec](ctx, api.COSI, etcd.SpecID)
		if err != nil {
			return err
		}
		_, err = api.ImagePull(ctx, &machineapi.ImagePullRequest{
			Namespace: common.ContainerdNamespace_NS_SYSTEM, Reference: spec.TypedSpec().Image,
		}, cluster.CallTimeout(b.timeout))
		if status.Code(err) == codes.Unimplemented {
			return nil
		}
		return err
	})
}

func (b bootstrap) start(ctx context.Context, m *machine) (started bool, err error) {
	api, restore := b.talos.Node(m.Address), b.snapshot != ""
	if restore {
		err := diagnose.Wait(ctx, b.goal(diagnose.Clock, m.String()+" to receive "+b.snapshot, m), func(ctx context.Context) error {
			return uploadSnapshot(ctx, api, b.snapshot, b.timeout)
		})
		if err != nil {
			return false, err
		}
	}
	err = diagnose.Wait(ctx, b.goal(diagnose.Clock, m.String()+" to bootstrap etcd", m), func(ctx context.Context) error {
		request := &machineapi.BootstrapRequest{RecoverEtcd: restore, RecoverSkipHashCheck: b.raw}
		_, err := api.Bootstrap(ctx, request, cluster.CallTimeout(b.timeout))
		if status.Code(err) == codes.AlreadyExists {
			return nil
		}
		// A call that got no answer may have worked.
		started = started || err == nil || transient(err)
		return err
	})
	return started, err
}

func (b bootstrap) awaitEtcd(ctx context.Context, m *machine) error {
	return diagnose.Wait(ctx, b.goal(diagnose.Etcd, "etcd to start on "+m.String(), m), func(ctx context.Context) error {
		return b.etcdVotes(ctx, m)
	})
}
