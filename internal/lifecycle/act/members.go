package act

import (
	"context"
	"errors"
	"fmt"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// join configures a machine in maintenance mode. During a Kubernetes upgrade it starts on the old
// version, and takes its turn with the others.
func (a *Actor) join(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	held := liveconfig.Images{}
	for _, component := range liveconfig.UpgradeOrder {
		oldest := n.Desired.Image(component)
		for _, image := range s.Running[component] {
			if image.OlderThan(oldest) {
				oldest, held[component] = image, image
			}
		}
	}
	return a.sender.GiveFirstConfig(ctx, n, held)
}

// revive serves a node that was removed and is wanted again. Talos tries to join etcd once a boot,
// and the kubelet to register once a start.
func (a *Actor) revive(ctx context.Context, _ *observe.Survey, n *observe.Node) error {
	n.Revived = true
	api := a.Talos.Node(n.Address)
	if n.LeftEtcd() {
		return a.sender.restart(ctx, n, "reboot and join etcd again", func(ctx context.Context) error {
			_, err := api.Reboot(ctx, &machineapi.RebootRequest{})
			return err
		})
	}
	return diagnose.Wait(ctx, a.Goal(diagnose.TalosAPI, n.String()+" to restart its kubelet", n), func(ctx context.Context) error {
		_, err := api.ServiceRestart(ctx, &machineapi.ServiceRestartRequest{Id: "kubelet"})
		return finalIfRefused(err)
	})
}

// removeMember removes a member that does not work. It goes by id, which a later member at the same address
// does not share.
func (a *Actor) removeMember(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	// The machine may have joined between the look at it and the look at the member list.
	if n.Intent == planner.Wanted {
		if a.Look(ctx, n); !n.Blank && (n.Report == nil || n.Report.Etcd.HasData) {
			return nil
		}
	}
	goal := a.Goal(diagnose.Etcd, fmt.Sprintf("etcd to drop the dead member %s (%s)", n, n.Address), s.Voter)
	return diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		_, err := a.Talos.Node(s.Voter.Address).EtcdRemoveMemberByID(ctx, &machineapi.EtcdRemoveMemberByIDRequest{MemberId: n.Member.ID})
		if status.Code(err) == codes.NotFound {
			return nil
		}
		return err
	})
}

// remove deletes the Node last: until then, it tells a later run that the machine is ours.
func (a *Actor) remove(ctx context.Context, s *observe.Survey, n *observe.Node) error {
	if err := a.drainAndYieldLeader(ctx, s, n); err != nil {
		return err
	}
	if n.Member != nil {
		// Out of etcd, its API server would let calls hang, and its VIP would be nobody's until a lease ran out.
		if err := a.withdraw(ctx, s, n); err != nil {
			return err
		}
		err := diagnose.Wait(ctx, a.Goal(diagnose.TalosAPI, n.String()+" to leave etcd", n), func(ctx context.Context) error {
			_, err := a.Talos.Node(n.Address).EtcdLeaveCluster(ctx, &machineapi.EtcdLeaveClusterRequest{}, talosclient.CallTimeout(a.Timeout))
			// Once out, a member cannot be asked to leave again, so its peers have the last word.
			if err != nil && a.hasLeft(ctx, s, n) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := a.dispose(ctx, n); err != nil {
		return err
	}
	objects := n.Leftovers
	if n.Object != nil {
		objects = append(objects, n.Object.Name)
	}
	err := a.deleteNodes(ctx, objects)
	n.Removed = err == nil
	return err
}

func (a *Actor) hasLeft(ctx context.Context, s *observe.Survey, n *observe.Node) bool {
	for _, other := range s.State.Nodes {
		if other.Membership != planner.Voter || other.Address == n.Address {
			continue
		}
		peer := &observe.Node{Node: desired.Node{Address: other.Address}}
		if a.EtcdVotes(ctx, peer) == nil {
			return !peer.Report.Etcd.Lists(n.Member.ID)
		}
	}
	return false
}

// dispose leaves no machine that would join again at its next boot, and evict a successor of the same name.
func (a *Actor) dispose(ctx context.Context, n *observe.Node) error {
	const byHand = "wipe it before it boots again, or it will join the cluster"
	if n.Report == nil {
		if n.KeptConfig = a.Want.Disposal != desired.ShutDown && !n.Blank; n.KeptConfig && (n.Object != nil || n.Member != nil) {
			a.Warn("%s (%s) does not answer, so it was removed with its config on it; %s", n, n.Address, byHand)
		}
		return nil
	}
	api := a.Talos.Node(n.Address)
	if a.Want.Disposal == desired.ShutDown {
		// Its platform deletes it next, whether or not this works.
		_, _ = api.Shutdown(ctx, &machineapi.ShutdownRequest{Force: true})
		return nil
	}
	// Talos itself stays on the disk, so the machine comes back in maintenance mode.
	partitions := []*machineapi.ResetPartitionSpec{{Label: constants.StatePartitionLabel, Wipe: true}}
	if a.Want.Disposal == desired.Reset {
		partitions = append(partitions, &machineapi.ResetPartitionSpec{Label: constants.EphemeralPartitionLabel, Wipe: true})
	}
	return diagnose.Wait(ctx, a.Goal(diagnose.TalosAPI, n.String()+" to be reset", n), func(ctx context.Context) error {
		_, err := api.Reset(ctx, &machineapi.ResetRequest{Reboot: true, SystemPartitionsToWipe: partitions})
		switch {
		case err == nil, errors.Is(err, talosclient.ErrMaintenance):
			return nil
		case n.Planned.Namesake.IsValid() && !talosclient.Unanswered(err):
			return poll.Permanent(fmt.Errorf("hostname: the %s at %s refused to erase its config (%s), and would share its Node with the new machine at %s; "+
				"wipe it, let it wait in maintenance mode, and deploy again", n, n.Address, status.Convert(err).Message(), n.Planned.Namesake))
		case a.Want.Disposal == desired.KeepData && !talosclient.Unanswered(err):
			// Talos in a container has no partitions, and could otherwise never be removed.
			n.KeptConfig = true
			a.Warn("%s (%s) refused to erase its config (%s); %s", n, n.Address, status.Convert(err).Message(), byHand)
			return nil
		default:
			return finalIfRefused(err)
		}
	})
}
