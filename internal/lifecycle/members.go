package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
)

// join configures a machine in maintenance mode. During a Kubernetes upgrade it starts on the old
// version, and takes its turn with the others.
func (r *rollout) join(ctx context.Context, s *survey, n *sighting) error {
	held := images{}
	for _, component := range liveconfig.UpgradeOrder {
		oldest := n.today.Image(component)
		for _, image := range s.running[component] {
			if image.OlderThan(oldest) {
				oldest, held[component] = image, image
			}
		}
	}
	return r.giveFirstConfig(ctx, &n.machine, held)
}

// revive serves a node that was removed and is wanted again. Talos tries to join etcd once a boot,
// and the kubelet to register once a start.
func (r *rollout) revive(ctx context.Context, _ *survey, n *sighting) error {
	n.revived = true
	api := r.talos.Node(n.Address)
	if n.leftEtcd() {
		return r.restart(ctx, &n.machine, "reboot and join etcd again", func(ctx context.Context) error {
			_, err := api.Reboot(ctx, &machineapi.RebootRequest{})
			return err
		})
	}
	return diagnose.Wait(ctx, r.goal(diagnose.TalosAPI, n.String()+" to restart its kubelet", &n.machine), func(ctx context.Context) error {
		_, err := api.ServiceRestart(ctx, &machineapi.ServiceRestartRequest{Id: "kubelet"})
		return finalIfRefused(err)
	})
}

// evict removes a member that does not work. It goes by id, which a later member at the same address
// does not share.
func (r *rollout) evict(ctx context.Context, s *survey, n *sighting) error {
	// The machine may have joined between the look at it and the look at the member list.
	if n.intent == planner.Wanted {
		if r.look(ctx, &n.machine); !n.blank && (n.report == nil || n.report.Etcd.HasData) {
			return nil
		}
	}
	goal := r.goal(diagnose.Etcd, fmt.Sprintf("etcd to drop the dead member %s (%s)", n, n.Address), &s.voter.machine)
	return diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		_, err := r.talos.Node(s.voter.Address).EtcdRemoveMemberByID(ctx, &machineapi.EtcdRemoveMemberByIDRequest{MemberId: n.member.ID})
		if status.Code(err) == codes.NotFound {
			return nil
		}
		return err
	})
}

// remove deletes the Node last: until then, it tells a later run that the machine is ours.
func (r *rollout) remove(ctx context.Context, s *survey, n *sighting) error {
	if err := r.relieve(ctx, s, n); err != nil {
		return err
	}
	if n.member != nil {
		// Out of etcd, its API server would let calls hang, and its VIP would be nobody's until a lease ran out.
		if err := r.withdraw(ctx, s, n); err != nil {
			return err
		}
		err := diagnose.Wait(ctx, r.goal(diagnose.TalosAPI, n.String()+" to leave etcd", &n.machine), func(ctx context.Context) error {
			_, err := r.talos.Node(n.Address).EtcdLeaveCluster(ctx, &machineapi.EtcdLeaveClusterRequest{}, cluster.CallTimeout(r.timeout))
			// Once out, a member cannot be asked to leave again, so its peers have the last word.
			if err != nil && r.hasLeft(ctx, s, n) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := r.dispose(ctx, n); err != nil {
		return err
	}
	objects := n.leftovers
	if n.object != nil {
		objects = append(objects, n.object.Metadata.Name)
	}
	err := r.deleteNodes(ctx, objects)
	n.removed = err == nil
	return err
}

func (r *rollout) hasLeft(ctx context.Context, s *survey, n *sighting) bool {
	for _, other := range s.state.Nodes {
		if other.Membership != planner.Voter || other.Address == n.Address {
			continue
		}
		peer := &machine{Node: cluster.Node{Address: other.Address}}
		if r.etcdVotes(ctx, peer) == nil {
			return !peer.report.Etcd.Lists(n.member.ID)
		}
	}
	return false
}

// dispose leaves no machine that would join again at its next boot, and evict a successor of the same name.
func (r *rollout) dispose(ctx context.Context, n *sighting) error {
	const byHand = "wipe it before it boots again, or it will join the cluster"
	if n.report == nil {
		if n.keptConfig = r.want.Disposal != ShutDown && !n.blank; n.keptConfig && (n.object != nil || n.member != nil) {
			r.warn("%s (%s) does not answer, so it was removed with its config on it; %s", n, n.Address, byHand)
		}
		return nil
	}
	api := r.talos.Node(n.Address)
	if r.want.Disposal == ShutDown {
		// Its platform deletes it next, whether or not this works.
		_, _ = api.Shutdown(ctx, &machineapi.ShutdownRequest{Force: true})
		return nil
	}
	// Talos itself stays on the disk, so the machine comes back in maintenance mode.
	partitions := []*machineapi.ResetPartitionSpec{{Label: constants.StatePartitionLabel, Wipe: true}}
	if r.want.Disposal == Reset {
		partitions = append(partitions, &machineapi.ResetPartitionSpec{Label: constants.EphemeralPartitionLabel, Wipe: true})
	}
	return diagnose.Wait(ctx, r.goal(diagnose.TalosAPI, n.String()+" to be reset", &n.machine), func(ctx context.Context) error {
		_, err := api.Reset(ctx, &machineapi.ResetRequest{Reboot: true, SystemPartitionsToWipe: partitions})
		switch {
		case err == nil, errors.Is(err, cluster.ErrMaintenance):
			return nil
		case r.want.Disposal == KeepData && !transient(err):
			// Talos in a container has no partitions, and could otherwise never be removed.
			n.keptConfig = true
			r.warn("%s (%s) refused to erase its config (%s); %s", n, n.Address, status.Convert(err).Message(), byHand)
			return nil
		default:
			return finalIfRefused(err)
		}
	})
}

// unerased returns the machines, of this run and earlier ones, whose names must not be given to others.
func (r *rollout) unerased() []Unerased {
	all := slices.DeleteFunc(slices.Clone(r.past.Unerased), func(u Unerased) bool { return r.recordAt(u.Address) != nil })
	wanted := r.wantedByName()
	for _, rec := range r.records {
		if rec.keptConfig && wanted[rec.Name] == nil {
			all = append(all, Unerased{Name: rec.Name, Address: rec.Address})
		}
	}
	return all
}
