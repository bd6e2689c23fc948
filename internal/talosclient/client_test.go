package talosclient

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"strconv"
	"sync/atomic"
	"testing"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
)

var loopback = netip.MustParseAddr("127.0.0.1")

// fakeNode counts the configs that reach it, and echoes the node metadata as a warning.
type fakeNode struct {
	machineapi.UnimplementedMachineServiceServer
	port    int
	stop    func()
	configs atomic.Int32
}

func (n *fakeNode) ApplyConfiguration(ctx context.Context, _ *machineapi.ApplyConfigurationRequest) (*machineapi.ApplyConfigurationResponse, error) {
	n.configs.Add(1)
	return &machineapi.ApplyConfigurationResponse{Messages: []*machineapi.ApplyConfiguration{
		{Warnings: metadata.ValueFromIncomingContext(ctx, "node")},
	}}, nil
}

// serveTalos picks a port if given zero. The first silent connections are accepted and never answered,
// as by a balancer whose member is dead.
func serveTalos(t *testing.T, config *tls.Config, port, silent int) *fakeNode {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback.String(), strconv.Itoa(port)))
	require.NoError(t, err)
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)))
	node := &fakeNode{port: listener.Addr().(*net.TCPAddr).Port, stop: server.Stop}
	machineapi.RegisterMachineServiceServer(server, node)
	go func() {
		for range silent {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
			}
		}
		_ = server.Serve(listener)
	}()
	t.Cleanup(server.Stop)
	return node
}

func talosAt(t *testing.T, access Config, port int) *Client {
	talos, err := New(access)
	require.NoError(t, err)
	talos.port = port
	t.Cleanup(talos.Close)
	return talos
}

func TestAConfigReachesOnlyTheKindOfMachineItIsMeantFor(t *testing.T) {
	ours, theirs := pkitest.Authorities(t), pkitest.Authorities(t)
	maintenance := pkitest.Server(t, theirs.Talos, []string{"maintenance-service.talos.dev"})
	maintenance.ClientAuth = tls.NoClientCert
	for name, test := range map[string]struct {
		server                *tls.Config
		asNode, inMaintenance error
		configs               int32
	}{
		"ours, without the address in its certificate": {pkitest.Server(t, ours.Talos, []string{"other"}), nil, ErrConfigured, 1},
		"in maintenance mode":                          {maintenance, ErrMaintenance, nil, 1},
		"another cluster's":                            {pkitest.Server(t, theirs.Talos, []string{"127.0.0.1"}), ErrForeign, ErrForeign, 0},
	} {
		t.Run(name, func(t *testing.T) {
			node := serveTalos(t, test.server, 0, 0)
			talos := talosAt(t, Config{Authorities: ours, Direct: true}, node.port)
			_, err := talos.Node(loopback).ApplyConfiguration(t.Context(), &machineapi.ApplyConfigurationRequest{})
			require.ErrorIs(t, err, test.asNode)
			_, err = talos.Maintenance(loopback).ApplyConfiguration(t.Context(), &machineapi.ApplyConfigurationRequest{})
			require.ErrorIs(t, err, test.inMaintenance)
			assert.Equal(t, test.configs, node.configs.Load())
		})
	}
}

func TestACallGetsPastDeadMembersAndRestarts(t *testing.T) {
	authorities := pkitest.Authorities(t)
	config := pkitest.Server(t, authorities.Talos, []string{"other"})
	node := serveTalos(t, config, 0, triesPerHost-1)
	worker := talosAt(t, Config{Authorities: authorities, Hosts: []string{loopback.String()}}, node.port).Node(netip.MustParseAddr("192.0.2.7"))

	reply, err := worker.ApplyConfiguration(t.Context(), &machineapi.ApplyConfigurationRequest{})
	require.NoError(t, err)
	assert.Equal(t, []string{"192.0.2.7"}, reply.GetMessages()[0].GetWarnings())

	node.stop()
	_, err = worker.ApplyConfiguration(t.Context(), &machineapi.ApplyConfigurationRequest{})
	require.Error(t, err)
	serveTalos(t, config, node.port, 0)
	_, err = worker.ApplyConfiguration(t.Context(), &machineapi.ApplyConfigurationRequest{})
	require.NoError(t, err, "there is no back-off")
}
