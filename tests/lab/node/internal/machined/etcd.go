package machined

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/etcd"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const bootstrapClockWait = 5 * time.Second

// Bootstrap starts a new etcd cluster on this node and returns at once.
func (s *Server) Bootstrap(ctx context.Context, in *machineapi.BootstrapRequest) (*machineapi.BootstrapResponse, error) {
	state := s.Host.State()
	if !state.Services["cri"].Up() {
		return nil, status.Error(codes.FailedPrecondition, "bootstrap is not available yet")
	}
	if !state.IsControlPlane() {
		return nil, status.Error(codes.FailedPrecondition, "bootstrap can only be performed on a control plane node")
	}
	ctx, cancel := context.WithTimeout(ctx, bootstrapClockWait)
	defer cancel()
	if !s.Host.Await(ctx, func(state host.State) bool { return state.TimeSynced }) {
		return nil, status.Error(codes.FailedPrecondition, "time is not in sync yet")
	}
	if err := s.Etcd.Bootstrap(in); err != nil {
		return nil, status.Error(codes.AlreadyExists, err.Error())
	}
	return &machineapi.BootstrapResponse{Messages: []*machineapi.Bootstrap{{}}}, nil
}

// etcdClient connects to this node's etcd, or to the cluster's, on behalf of a call.
func (s *Server) etcdClient(ctx context.Context, call string, local bool) (*clientv3.Client, error) {
	if err := s.requireControlPlane(call); err != nil {
		return nil, err
	}
	if local {
		return s.Etcd.Local(ctx)
	}
	return s.Etcd.Cluster(ctx)
}

// EtcdMemberList needs a leader.
func (s *Server) EtcdMemberList(ctx context.Context, in *machineapi.EtcdMemberListRequest) (*machineapi.EtcdMemberListResponse, error) {
	client, err := s.etcdClient(ctx, "member list", in.QueryLocal)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	list, err := client.MemberList(clientv3.WithRequireLeader(ctx))
	if err != nil {
		return nil, err
	}
	reply := &machineapi.EtcdMembers{}
	for _, member := range list.Members {
		reply.LegacyMembers = append(reply.LegacyMembers, member.Name)
		reply.Members = append(reply.Members, &machineapi.EtcdMember{
			Id: member.ID, Hostname: member.Name, PeerUrls: member.PeerURLs, ClientUrls: member.ClientURLs, IsLearner: member.IsLearner,
		})
	}
	return &machineapi.EtcdMemberListResponse{Messages: []*machineapi.EtcdMembers{reply}}, nil
}

// EtcdStatus reports this member, with or without a quorum.
func (s *Server) EtcdStatus(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdStatusResponse, error) {
	client, err := s.etcdClient(ctx, "etcd status", true)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	member, err := client.Status(ctx, etcd.LocalEndpoint)
	if err != nil {
		return nil, fmt.Errorf("failed to query etcd status: %w", err)
	}
	return &machineapi.EtcdStatusResponse{Messages: []*machineapi.EtcdStatus{{MemberStatus: &machineapi.EtcdMemberStatus{
		MemberId: member.Header.MemberId, Leader: member.Leader, IsLearner: member.IsLearner, Errors: member.Errors,
		ProtocolVersion: member.Version, StorageVersion: member.StorageVersion, DbSize: member.DbSize, DbSizeInUse: member.DbSizeInUse,
		RaftIndex: member.RaftIndex, RaftTerm: member.RaftTerm, RaftAppliedIndex: member.RaftAppliedIndex,
	}}}}, nil
}

// EtcdAlarmList reports the cluster's alarms.
func (s *Server) EtcdAlarmList(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdAlarmListResponse, error) {
	client, err := s.etcdClient(ctx, "etcd alarm list", true)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	list, err := client.AlarmList(ctx)
	if err != nil {
		return nil, fmt.Errorf("failed to list etcd alarms: %w", err)
	}
	reply := &machineapi.EtcdAlarm{}
	for _, alarm := range list.Alarms {
		reply.MemberAlarms = append(reply.MemberAlarms,
			&machineapi.EtcdMemberAlarm{MemberId: alarm.MemberID, Alarm: machineapi.EtcdMemberAlarm_AlarmType(alarm.Alarm)})
	}
	return &machineapi.EtcdAlarmListResponse{Messages: []*machineapi.EtcdAlarm{reply}}, nil
}

// EtcdRemoveMemberByID removes another member.
func (s *Server) EtcdRemoveMemberByID(ctx context.Context, in *machineapi.EtcdRemoveMemberByIDRequest) (*machineapi.EtcdRemoveMemberByIDResponse, error) {
	if err := s.requireControlPlane("etcd remove member"); err != nil {
		return nil, err
	}
	if err := s.Etcd.Remove(ctx, in.MemberId); errors.Is(err, rpctypes.ErrMemberNotFound) {
		return nil, status.Error(codes.NotFound, err.Error())
	} else if err != nil {
		return nil, fmt.Errorf("failed to remove member: %w", err)
	}
	return &machineapi.EtcdRemoveMemberByIDResponse{Messages: []*machineapi.EtcdRemoveMemberByID{{}}}, nil
}

// EtcdLeaveCluster removes this member.
func (s *Server) EtcdLeaveCluster(ctx context.Context, _ *machineapi.EtcdLeaveClusterRequest) (*machineapi.EtcdLeaveClusterResponse, error) {
	if err := s.requireControlPlane("etcd leave"); err != nil {
		return nil, err
	}
	return &machineapi.EtcdLeaveClusterResponse{Messages: []*machineapi.EtcdLeaveCluster{{}}}, s.Etcd.Leave(ctx)
}

// EtcdForfeitLeadership makes another member the leader, if this one is.
func (s *Server) EtcdForfeitLeadership(ctx context.Context, _ *machineapi.EtcdForfeitLeadershipRequest) (*machineapi.EtcdForfeitLeadershipResponse, error) {
	if err := s.requireControlPlane("etcd forfeit leadership"); err != nil {
		return nil, err
	}
	leader, err := s.Etcd.ForfeitLeadership(ctx)
	if err != nil {
		return nil, fmt.Errorf("failed to forfeit leadership: %w", err)
	}
	return &machineapi.EtcdForfeitLeadershipResponse{Messages: []*machineapi.EtcdForfeitLeadership{{Member: leader}}}, nil
}

// EtcdSnapshot streams etcd's own snapshot.
func (s *Server) EtcdSnapshot(_ *machineapi.EtcdSnapshotRequest, stream machineapi.MachineService_EtcdSnapshotServer) error {
	client, err := s.etcdClient(stream.Context(), "etcd snapshot", true)
	if err != nil {
		return err
	}
	defer client.Close()
	snapshot, err := client.Snapshot(stream.Context())
	if err != nil {
		return fmt.Errorf("failed reading etcd snapshot: %w", err)
	}
	defer snapshot.Close()
	if _, err := io.Copy(chunks{stream}, snapshot); err != nil {
		return err
	}
	s.Host.Record(machine.EtcdSnapshot, "")
	return nil
}

// EtcdRecover stores a snapshot for a later Bootstrap.
func (s *Server) EtcdRecover(stream machineapi.MachineService_EtcdRecoverServer) error {
	if !s.Host.State().Services["cri"].Up() {
		return status.Error(codes.FailedPrecondition, "etcd service is not ready for recovery yet")
	}
	if err := s.requireControlPlane("etcd recover"); err != nil {
		return err
	}
	var snapshot bytes.Buffer
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		snapshot.Write(chunk.Bytes)
	}
	if err := host.WriteFile(s.Etcd.SnapshotPath(), snapshot.Bytes()); err != nil {
		return err
	}
	return stream.SendAndClose(&machineapi.EtcdRecoverResponse{Messages: []*machineapi.EtcdRecover{{}}})
}
