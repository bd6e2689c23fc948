package endpointcheck

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/proxy"
)

// outcome is what one connection met.
type outcome struct {
	address netip.Addr
	// chain is what the server presented, if the handshake got that far.
	chain []*x509.Certificate
	// verified says that the chain was accepted, so that err is the call's.
	verified bool
	err      error
}

// caller makes one authenticated call on a connection.
type caller func(ctx context.Context, conn net.Conn, authority string) error

// probe connects once, and verifies the server as kubectl and talosctl do.
func (c checker) probe(ctx context.Context, t target, address netip.Addr) outcome {
	ctx, cancel := context.WithTimeout(ctx, c.dialTimeout)
	defer cancel()
	config := &tls.Config{
		MinVersion: tls.VersionTLS12, ServerName: t.host, RootCAs: t.api.roots, Certificates: []tls.Certificate{t.api.client},
	}
	if t.api.port == plan.TalosPort {
		config.NextProtos = []string{"h2"}
	}
	o := outcome{address: address}
	conn, err := connect(ctx, t, address, config)
	if o.err = err; err != nil {
		if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			o.chain = rejected.UnverifiedCertificates
		}
		return o
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	o.chain = conn.ConnectionState().PeerCertificates
	if t.alias != "" {
		if o.err = o.chain[0].VerifyHostname(t.alias); o.err != nil {
			return o
		}
	}
	o.verified = true
	if o.err = t.api.call(ctx, conn, t.String()); o.err != nil && ctx.Err() != nil {
		o.err = ctx.Err()
	}
	return o
}

// connect leaves the choice of an address to the proxy if it is given none.
func connect(ctx context.Context, t target, address netip.Addr, config *tls.Config) (*tls.Conn, error) {
	if !address.IsValid() {
		return proxy.DialTLS(ctx, t.String(), config)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.String(), t.port))
	if err != nil {
		return nil, err
	}
	return proxy.Handshake(ctx, conn, config)
}

func callKubernetes(ctx context.Context, conn net.Conn, authority string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+authority+"/version", http.NoBody)
	if err != nil {
		return err
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET /version: %s", response.Status)
	}
	var version struct{ GitVersion string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&version) != nil || version.GitVersion == "" {
		return errors.New("GET /version: the reply is not a Kubernetes version")
	}
	return nil
}

func callTalos(ctx context.Context, conn net.Conn, authority string) error {
	var taken atomic.Bool
	client, err := grpc.NewClient("passthrough:///"+authority,
		grpc.WithTransportCredentials(insecure.NewCredentials()), // The connection is TLS already.
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if taken.Swap(true) {
				return nil, io.EOF
			}
			return conn, nil
		}))
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = machineapi.NewMachineServiceClient(client).Version(ctx, &emptypb.Empty{})
	return err
}
