package talosclient

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/test/bufconn"
)

func TestAnIdleConnectionIsNotUsedAgain(t *testing.T) {
	listener, server := bufconn.Listen(1<<16), grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	dials := 0
	shared := &route{dial: func(ctx context.Context) (net.Conn, error) {
		dials++
		return listener.DialContext(ctx)
	}}
	t.Cleanup(shared.close)
	call := func() {
		_, err := grpc_health_v1.NewHealthClient(channel{route: shared}).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
		require.NoError(t, err)
	}

	call()
	call()
	require.Equal(t, 1, dials, "calls in a row share a connection")

	longAgo := time.Now().Add(-2 * maxIdle)
	shared.current.released.Store(&longAgo)
	call()
	require.Equal(t, 2, dials, "the address may have moved meanwhile")
}
