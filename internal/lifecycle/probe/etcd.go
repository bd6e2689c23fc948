package probe

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// etcdTimeout is short because Talos holds a call until its etcd answers.
const etcdTimeout = 5 * time.Second

// Etcd is a control plane's part in etcd. Early in a boot, it is neither Empty nor known to have data.
type Etcd struct {
	HasData, Empty bool
	// Stopped says that Talos will not start etcd again before a reboot.
	Stopped bool
	// Trouble says why the member does not vote. It is nil when the member does.
	Trouble error
	// ID, Members and Alarms are set when it votes.
	ID      uint64
	Members []Member
	Alarms  []string
}

// Voting reports whether the member is part of a quorum.
func (e Etcd) Voting() bool { return len(e.Members) > 0 }

// Lists reports whether the member list has an id.
func (e Etcd) Lists(id uint64) bool {
	return slices.ContainsFunc(e.Members, func(m Member) bool { return m.ID == id })
}

// Member is an entry of etcd's member list.
type Member struct {
	ID uint64
	// Name is empty until the member has started.
	Name      string
	Addresses []netip.Addr
	Learner   bool
}

func readEtcd(ctx context.Context, api talosclient.API, serviceState string) (Etcd, error) {
	e := Etcd{Stopped: serviceState == "Finished" || serviceState == "Failed"}
	e.Trouble = fmt.Errorf("etcd is %s", strings.ToLower(serviceState))
	switch {
	case serviceState == "Running":
		e.HasData = true
		e.Trouble = e.readMembers(ctx, api)
	case serviceState == "Preparing" || serviceState == "Waiting" || e.Stopped:
		files, err := list(ctx, api, constants.EtcdDataPath)
		if err != nil {
			return e, err
		}
		e.HasData = len(files) > 0
		// While the service is Waiting, its volume may not be mounted yet.
		e.Empty = !e.HasData && serviceState != "Waiting"
	}
	return e, nil
}

func (e *Etcd) readMembers(ctx context.Context, api talosclient.API) error {
	self, err := MemberStatus(ctx, api)
	if err != nil {
		return fmt.Errorf("etcd does not answer: %s", status.Convert(err).Message())
	}

	if self.GetIsLearner() {
		return errors.New("etcd is still a learner")
	}
	if self.GetLeader() == 0 {
		return errors.New("etcd has no leader")
	}
	members, err := api.EtcdMemberList(ctx, &machineapi.EtcdMemberListRequest{QueryLocal: true}, talosclient.CallTimeout(etcdTimeout))
	if err != nil {
		return fmt.Errorf("etcd does not list its members: %s", status.Convert(err).Message())
	}
	e.ID, e.Alarms = self.GetMemberId(), self.GetErrors()
	for _, listed := range only(members.GetMessages()).GetMembers() {
		member := Member{ID: listed.GetId(), Name: listed.GetHostname(), Learner: listed.GetIsLearner()}
		for _, peer := range listed.GetPeerUrls() {
			if parsed, err := url.Parse(peer); err == nil {
				if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
					member.Addresses = append(member.Addresses, address)
				}
			}
		}
		e.Members = append(e.Members, member)
	}
	return nil
}

// MemberStatus returns what the node's own etcd says about itself.
func MemberStatus(ctx context.Context, api talosclient.API) (*machineapi.EtcdMemberStatus, error) {
	reply, err := api.EtcdStatus(ctx, &emptypb.Empty{}, talosclient.CallTimeout(etcdTimeout))
	return only(reply.GetMessages()).GetMemberStatus(), err
}
