package etcd

import (
	"context"
	"errors"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/netstack"
)

const resignTimeout = 3 * time.Second

// RunVIPs campaigns for every shared address while etcd runs, and resigns when ctx ends.
func (s *Service) RunVIPs(ctx context.Context) {
	want := func(state host.State) ([]host.VIP, bool) {
		return state.Network.VIPs, state.Services[ServiceID].Phase == host.Running
	}
	host.Supervise(ctx, s.host, want, func(ctx context.Context, vips []host.VIP) {
		campaigns := host.NewGroup(ctx)
		defer campaigns.Stop()
		for _, vip := range vips {
			campaigns.Go(func(ctx context.Context) {
				for s.host.Await(ctx, func(state host.State) bool { return state.Services[ServiceID].Up() }) {
					if err := s.campaign(ctx, vip); err != nil && ctx.Err() == nil {
						log.Printf("campaign failure for %s: %v", vip.Address, err)
					}
					host.Sleep(ctx, time.Second)
				}
			})
		}
		<-ctx.Done()
	})
}

// campaign waits to be elected, and holds the address until it no longer is. The session has etcd's default lease,
// as in Talos, so the address stays with a crashed holder for up to a minute.
func (s *Service) campaign(ctx context.Context, vip host.VIP) error {
	// The client outlives ctx by a moment, to give the lease up.
	lingering, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	term, endTerm := context.WithCancel(lingering)
	defer endTerm()
	var elected atomic.Bool
	defer context.AfterFunc(ctx, func() {
		if !elected.Load() && s.forgetsToResign(vip) {
			hangUp()
		}
		endTerm()
		time.AfterFunc(resignTimeout, hangUp)
	})()
	client, err := s.Local(lingering)
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := concurrency.NewSession(client)
	if err != nil {
		return err
	}
	defer session.Close()
	go func() {
		<-session.Done()
		endTerm()
	}()

	hostname := s.host.State().Network.Hostname.Hostname
	election := concurrency.NewElection(session, constants.EtcdRootTalosKey+":vip:election:"+vip.Address.String())
	if err := resignEarlierTerm(term, client, election, hostname); err != nil {
		return err
	}
	if err := election.Campaign(term, hostname); err != nil {
		return err
	}
	elected.Store(true)
	go func() {
		s.awaitKubeletStop(term)
		endTerm()
	}()
	release, err := netstack.Claim(vip)
	if err != nil {
		return err
	}
	s.host.Record(machine.VIPAcquired, vip.Address.String())
	for leader := range election.Observe(term) {
		if string(leader.Kvs[0].Value) != hostname {
			break
		}
	}
	defer s.host.Record(machine.VIPReleased, vip.Address.String())
	return release()
}

// forgetsToResign reports whether the config has lost the address, on a Talos that then leaves its key in the queue.
func (s *Service) forgetsToResign(vip host.VIP) bool {
	configured := slices.ContainsFunc(s.host.State().Network.VIPs, func(other host.VIP) bool { return other.Address == vip.Address })
	return !configured && configs.Among(s.host.Image.Version, "<1.12.11 || >=1.13.0-0 <1.13.8")
}

// awaitKubeletStop returns when Talos would lose the status of the API server's pod, on which it resigns.
func (s *Service) awaitKubeletStop(ctx context.Context) {
	reports := func(state host.State) bool { return state.Services["kubelet"].Up() }
	s.host.Await(ctx, func(state host.State) bool { return reports(state) && state.Pods[k8s.APIServerID].Object != nil })
	s.host.Await(ctx, func(state host.State) bool { return !reports(state) })
}

// resignEarlierTerm frees the address if this node held it when it crashed.
func resignEarlierTerm(ctx context.Context, client *clientv3.Client, election *concurrency.Election, hostname string) error {
	leader, err := election.Leader(ctx)
	if errors.Is(err, concurrency.ErrElectionNoLeader) {
		return nil
	}
	if err == nil && string(leader.Kvs[0].Value) == hostname {
		_, err = client.Delete(ctx, string(leader.Kvs[0].Key))
	}
	return err
}
