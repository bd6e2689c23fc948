package etcd

import (
	"context"
	"errors"
	"time"

	"github.com/siderolabs/gen/xslices"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// LocalEndpoint is this node's own etcd.
const LocalEndpoint = "127.0.0.1:2379"

// Local returns a client of this node's etcd. As in Talos, its calls wait for etcd to appear until ctx ends.
func (s *Service) Local(ctx context.Context) (*clientv3.Client, error) {
	return s.connect(ctx, LocalEndpoint)
}

// Cluster returns a client of every control plane that the node knows of.
func (s *Service) Cluster(ctx context.Context) (*clientv3.Client, error) {
	hosts := s.host.State().ControlPlanes()
	if len(hosts) == 0 {
		return nil, errors.New("no controlplane endpoints discovered yet")
	}
	return s.connect(ctx, xslices.Map(hosts, func(name string) string {
		return nethelpers.JoinHostPort(name, constants.EtcdClientPort)
	})...)
}

func (s *Service) connect(ctx context.Context, endpoints ...string) (*clientv3.Client, error) {
	ca := s.host.State().Config.Cluster().Etcd().CA()
	pair, err := pki.Leaf{CommonName: "talos", Usage: pki.Client, Lifetime: pki.Year}.Issue(ca)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := pki.ClientTLS(ca.Crt, pair)
	if err != nil {
		return nil, err
	}
	redial := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, MaxDelay: 2 * time.Second}
	return clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: endpoints, TLS: tlsConfig, Logger: zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: 20 * time.Second})},
	})
}

// quorumRead is Talos's health check. It returns the id of the member that answered.
func quorumRead(ctx context.Context, client *clientv3.Client) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	response, err := client.Get(ctx, "health")
	if err != nil {
		return 0, err
	}
	return response.Header.MemberId, nil
}
