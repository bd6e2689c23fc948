package endpointcheck

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"testing"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const loopback = "127.0.0.1"

// rig is a cluster's endpoint on loopback, and the check of it.
type rig struct {
	*testing.T
	Request
	records  map[string][]netip.Addr
	checker  checker
	warnings []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, records: map[string][]netip.Addr{}}
	r.Access = desired.Access{Authorities: pkitest.Authorities(t), Kind: plan.Kind{Balanced: true}}
	r.Nodes = []desired.Node{{Role: plan.ControlPlane}, {Role: plan.ControlPlane}, {Role: plan.ControlPlane}}
	r.Timeout = desired.Duration(time.Minute)
	r.checker = checker{dialTimeout: 30 * time.Second, pause: time.Millisecond, patience: time.Millisecond, resolve: r.resolve}
	return r
}

func (r *rig) resolve(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addresses, ok := r.records[host]; ok {
		return append([]netip.Addr(nil), addresses...), nil
	}
	return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
}

func (r *rig) Status(string)       {}
func (r *rig) Warn(message string) { r.warnings = append(r.warnings, message) }

func (r *rig) check() error { return r.checker.run(r.Context(), r.Request, r) }

// checkOnce is for faults that only the timeout ends.
func (r *rig) checkOnce() error {
	r.Timeout = desired.Duration(time.Nanosecond)
	return r.check()
}

func (r *rig) expectKubernetes(host string, port int) {
	r.KubernetesURLs = append(r.KubernetesURLs, "https://"+net.JoinHostPort(host, fmt.Sprint(port)))
}

func (r *rig) expectTalos(host string, port int) {
	r.TalosHosts = append(r.TalosHosts, net.JoinHostPort(host, fmt.Sprint(port)))
}

func (r *rig) listen() (net.Listener, int) {
	listener, err := net.Listen("tcp", loopback+":0")
	require.NoError(r, err)
	r.Cleanup(func() { listener.Close() })
	return listener, int(netip.MustParseAddrPort(listener.Addr().String()).Port())
}

// closedPort stays taken by a connected socket, so that no other test's server can get it.
func (r *rig) closedPort() int {
	listener, _ := r.listen()
	conn, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(r, err)
	r.Cleanup(func() { conn.Close() })
	return int(netip.MustParseAddrPort(conn.LocalAddr().String()).Port())
}

// serveHTTP speaks plain HTTP if config is nil.
func (r *rig) serveHTTP(config *tls.Config, body string) int {
	listener, port := r.listen()
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	server := &http.Server{
		ErrorLog: log.New(io.Discard, "", 0),
		Handler:  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }),
	}
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	return port
}

func (r *rig) kubernetes(names ...string) int {
	return r.serveHTTP(pkitest.Server(r, r.Access.Authorities.Kubernetes, names), `{"gitVersion": "v1.34.3"}`)
}

type apid struct {
	machineapi.UnimplementedMachineServiceServer
}

func (apid) Version(context.Context, *emptypb.Empty) (*machineapi.VersionResponse, error) {
	return &machineapi.VersionResponse{}, nil
}

func (r *rig) talos(names ...string) int {
	listener, port := r.listen()
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(pkitest.Server(r, r.Access.Authorities.Talos, names))))
	machineapi.RegisterMachineServiceServer(server, apid{})
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	r.Cleanup(server.Stop)
	return port
}

// balance sends its nth connection to the port that pick names, and closes it if that fails.
func (r *rig) balance(pick func(n int) int) int {
	listener, port := r.listen()
	go func() {
		for n := 0; ; n++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, pick(n))
		}
	}()
	return port
}

func (r *rig) roundRobin(members ...int) int {
	return r.balance(func(n int) int { return members[n%len(members)] })
}

func relay(client net.Conn, port int) {
	defer client.Close()
	member, err := net.Dial("tcp", net.JoinHostPort(loopback, fmt.Sprint(port)))
	if err != nil {
		return
	}
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.Copy(member, client)
		member.Close()
	})
	_, _ = io.Copy(client, member)
	client.Close()
	copying.Wait()
}
