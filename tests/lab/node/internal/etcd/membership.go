package etcd

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const (
	// searchTimeout bounds one look for a cluster, so that the next look can use newly found control planes.
	searchTimeout   = 2 * time.Second
	changeTimeout   = 30 * time.Second
	memberIDTimeout = 3 * time.Minute
	leaveTimeout    = 5 * time.Minute
)

// learner is this node, added to a cluster but not yet started.
type learner struct {
	id             uint64
	initialCluster string
}

func (s *Service) join(ctx context.Context, spec etcd.SpecSpec) (added learner, ok bool) {
	log.Println("etcd is waiting to join the cluster; the first node needs `talosctl bootstrap`")
	ok = host.Retry(ctx, log.Default(), "joining etcd", func() (err error) {
		added, err = s.addSelf(ctx, spec)
		return err
	})
	return added, ok
}

func (s *Service) addSelf(ctx context.Context, spec etcd.SpecSpec) (learner, error) {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), changeTimeout)
	defer cancel()
	client, err := s.Cluster(ctx)
	if err != nil {
		return learner{}, err
	}
	defer client.Close()

	search, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	list, err := client.MemberList(search)
	if err != nil {
		return learner{}, fmt.Errorf("error getting etcd member list: %w", err)
	}
	// Talos takes a member with its hostname for its own former self, even if that is another live machine.
	for _, member := range list.Members {
		if member.Name == spec.Name {
			if _, err := client.MemberRemove(ctx, member.ID); err != nil {
				return learner{}, fmt.Errorf("error removing self from the member list: %w", err)
			}
			s.host.Record(machine.EtcdRemoved, member.Name)
		}
	}
	added, err := client.MemberAddAsLearner(ctx, peerURLs(spec))
	if err != nil {
		return learner{}, fmt.Errorf("error adding member: %w", err)
	}
	var peers []string
	for _, member := range added.Members {
		if member.ID == added.Member.ID {
			member.Name = spec.Name
		}
		for _, url := range member.PeerURLs {
			peers = append(peers, member.Name+"="+url)
		}
	}
	return learner{id: added.Member.ID, initialCluster: strings.Join(peers, ",")}, nil
}

func (s *Service) promote(ctx context.Context, id uint64) {
	promoted := host.Retry(ctx, log.Default(), "promoting the etcd learner", func() error {
		return s.withCluster(ctx, changeTimeout, func(ctx context.Context, client *clientv3.Client) error {
			if _, err := client.MemberPromote(ctx, id); !errors.Is(err, rpctypes.ErrMemberNotLearner) {
				return err
			}
			return nil
		})
	})
	if promoted {
		s.host.Record(machine.EtcdJoined, "")
	}
}

func (s *Service) withCluster(ctx context.Context, timeout time.Duration, use func(context.Context, *clientv3.Client) error) error {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), timeout)
	defer cancel()
	client, err := s.Cluster(ctx)
	if err != nil {
		return fmt.Errorf("failed to create etcd client: %w", err)
	}
	defer client.Close()
	return use(ctx, client)
}

// localMemberID is known only while etcd is healthy, so a broken member cannot leave by itself.
func (s *Service) localMemberID(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, memberIDTimeout)
	defer cancel()
	if !s.host.Await(ctx, func(state host.State) bool { return state.Services[ServiceID].Up() }) {
		return 0, fmt.Errorf("failed to get local etcd member ID: %w", ctx.Err())
	}
	return s.memberID.Load(), nil
}

// Leave removes this member from the cluster, stops etcd and deletes its data.
func (s *Service) Leave(ctx context.Context) error {
	id, err := s.localMemberID(ctx)
	if err == nil {
		err = s.withCluster(ctx, leaveTimeout, func(ctx context.Context, client *clientv3.Client) error {
			for {
				_, err := client.MemberRemove(ctx, id)
				if err == nil || errors.Is(err, rpctypes.ErrMemberNotFound) {
					return nil
				}
				passing := errors.Is(err, rpctypes.ErrUnhealthy) || errors.Is(err, rpctypes.ErrStopped)
				if !passing || !host.Sleep(ctx, time.Second) {
					return fmt.Errorf("failed to remove member %d: %w", id, err)
				}
			}
		})
	}
	if err != nil {
		return fmt.Errorf("failed to leave cluster: %w", err)
	}
	s.host.Record(machine.EtcdLeft, "")
	s.Stop()
	return os.RemoveAll(s.DataDir())
}

// Remove takes a member out of the cluster without telling its node.
func (s *Service) Remove(ctx context.Context, id uint64) error {
	return s.withCluster(ctx, leaveTimeout, func(ctx context.Context, client *clientv3.Client) error {
		before, err := client.MemberList(ctx, clientv3.WithSerializable())
		if err == nil {
			_, err = client.MemberRemove(ctx, id)
		}
		if err != nil {
			return fmt.Errorf("failed to remove member %d: %w", id, err)
		}
		s.host.Record(machine.EtcdRemoved, memberWithID(before.Members, id).GetName())
		return nil
	})
}

// ForfeitLeadership hands leadership to another member and returns its name, or nothing if this one does not lead.
func (s *Service) ForfeitLeadership(ctx context.Context) (string, error) {
	id, err := s.localMemberID(ctx)
	if err != nil {
		return "", err
	}
	client, err := s.Local(ctx)
	if err != nil {
		return "", err
	}
	defer client.Close()
	ctx = clientv3.WithRequireLeader(ctx)
	list, err := client.MemberList(ctx)
	if err != nil {
		return "", fmt.Errorf("failed to list etcd members: %w", err)
	}
	others := slices.DeleteFunc(list.Members, func(member *etcdserverpb.Member) bool { return member.ID == id })
	if len(others) == 0 {
		return "", errors.New("cannot forfeit leadership, only one member")
	}
	if _, err = client.MoveLeader(ctx, others[0].ID); errors.Is(err, rpctypes.ErrNotLeader) {
		return "", nil
	}
	return others[0].Name, err
}

// ValidateForUpgrade refuses if this node's absence could cost the quorum. Nothing stops two nodes from passing the
// check one after the other and then going down together.
func (s *Service) ValidateForUpgrade(ctx context.Context) error {
	return s.withCluster(ctx, leaveTimeout, func(ctx context.Context, client *clientv3.Client) error {
		list, err := client.MemberList(ctx)
		if err != nil {
			return err
		}
		if len(list.Members) == 2 {
			return errors.New("etcd member count(2) is insufficient to maintain quorum if upgrade commences")
		}
		for _, member := range list.Members {
			if member.Name == "" {
				return fmt.Errorf("etcd member %016x is not started, all members must be running to perform an upgrade", member.ID)
			}
			if err := s.checkMember(ctx, member); err != nil {
				return fmt.Errorf("etcd member %016x is not healthy; all members must be healthy to perform an upgrade: %w", member.ID, err)
			}
		}
		return nil
	})
}

func (s *Service) checkMember(ctx context.Context, member *etcdserverpb.Member) error {
	client, err := s.connect(ctx, member.ClientURLs...)
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = quorumRead(ctx, client)
	return err
}

func memberWithID(members []*etcdserverpb.Member, id uint64) *etcdserverpb.Member {
	for _, member := range members {
		if member.ID == id {
			return member
		}
	}
	return nil
}
