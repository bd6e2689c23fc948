// Package apid is the node's front door: the authenticated, proxying Talos API, its unauthenticated twin for
// maintenance mode, and trustd, which signs workers' certificates.
package apid

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"net"
	"slices"
	"sync/atomic"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/grpc-proxy/proxy"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/secrets"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

const certificateLifetime = 24 * time.Hour

// identity is what the node presents and trusts on the Talos API.
type identity struct {
	server tls.Certificate
	roots  *x509.CertPool
	// forwarding is the client side of the hop to other nodes. Workers have none.
	forwarding *tls.Config
}

// API is apid and trustd of one boot.
type API struct {
	host     *host.Host
	identity atomic.Pointer[identity]
	// certified closes once there is an identity.
	certified chan struct{}
}

// New prepares the API of a configured node.
func New(h *host.Host) *API {
	return &API{host: h, certified: make(chan struct{})}
}

// Serve runs apid until ctx ends. Calls for this node go to the services that register adds.
func (a *API) Serve(ctx context.Context, register func(grpc.ServiceRegistrar)) error {
	a.host.SetService("apid", host.Waiting, "Waiting for api certificates")
	go host.Supervise(ctx, a.host, certificateInputsOf, a.keepCertified)
	select {
	case <-a.certified:
	case <-ctx.Done():
		return nil
	}

	machined := grpc.NewServer(authorizing()...)
	register(machined)
	defer machined.Stop()
	socket := bufconn.Listen(1 << 20)
	go machined.Serve(socket) //nolint:errcheck // It ends only through Stop.
	local, err := grpc.NewClient("passthrough:///machined", proxyCalls, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return socket.DialContext(ctx) }))
	if err != nil {
		return err
	}
	defer local.Close()

	router := &router{api: a, local: local, remotes: map[string]*grpc.ClientConn{}}
	server := grpc.NewServer(
		grpc.Creds(a.serverCredentials(tls.RequireAndVerifyClientCert)),
		grpc.ForceServerCodecV2(proxy.Codec()),
		grpc.MaxRecvMsgSize(constants.GRPCMaxMessageSize),
		grpc.UnknownServiceHandler(proxy.TransparentHandler(router.direct, proxy.WithStreamedDetector(isStreamed))),
	)
	a.host.ServiceUp("apid")
	return serve(ctx, server, constants.ApidPort)
}

func (a *API) serverCredentials(clientAuth tls.ClientAuthType) credentials.TransportCredentials {
	return credentials.NewTLS(&tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		current := a.identity.Load()
		return &tls.Config{
			MinVersion:       tls.VersionTLS13,
			Certificates:     []tls.Certificate{current.server},
			ClientCAs:        current.roots,
			ClientAuth:       clientAuth,
			VerifyConnection: requireClientUsage,
		}, nil
	}})
}

// requireClientUsage keeps a node's server certificate from being used as a client's.
func requireClientUsage(connection tls.ConnectionState) error {
	if chain := connection.PeerCertificates; len(chain) > 0 && !slices.Equal(chain[0].ExtKeyUsage, pki.Client) {
		return fmt.Errorf("certificate %q is missing the client auth extended key usage", chain[0].Subject)
	}
	return nil
}

// certificateInputs is everything that, by changing, reissues the API's certificate.
type certificateInputs struct {
	Leaf  pki.Leaf
	Roots []byte
	// CA is set on a control plane. A worker presents Token to Trustds instead.
	CA      *pki.Authority
	Token   string
	Trustds []string
}

func certificateInputsOf(s host.State) (certificateInputs, bool) {
	if !s.Settled() {
		return certificateInputs{}, false
	}
	security := s.Config.Machine().Security()
	inputs := certificateInputs{
		Leaf: pki.Leaf{
			CommonName: s.Network.Hostname.FQDN(),
			SANs:       slices.Concat(security.CertSANs(), s.OwnNames()),
			Usage:      pki.Server,
			Lifetime:   certificateLifetime,
		},
		Roots: pki.Bundle(security.IssuingCA(), security.AcceptedCAs()),
	}
	if s.IsControlPlane() {
		inputs.CA = security.IssuingCA()
	} else {
		inputs.Token, inputs.Trustds = security.Token(), s.ControlPlanes()
	}
	return inputs, true
}

func (a *API) keepCertified(ctx context.Context, inputs certificateInputs) {
	sans := secrets.NewCertSAN(secrets.NamespaceName, secrets.CertSANAPIID)
	sans.TypedSpec().Append(inputs.Leaf.SANs...)
	sans.TypedSpec().FQDN = inputs.Leaf.CommonName
	sans.TypedSpec().Sort()
	a.host.Resources.Put(sans)

	renew := func() error {
		fresh, err := inputs.obtain(ctx)
		if err == nil && a.identity.Swap(fresh) == nil {
			close(a.certified)
		}
		return err
	}
	for host.Retry(ctx, log.Default(), "failed to sign API server CSR", renew) {
		host.Sleep(ctx, certificateLifetime/2)
	}
}

func (in certificateInputs) obtain(ctx context.Context) (*identity, error) {
	var (
		fresh  = &identity{roots: pki.Pool(in.Roots)}
		server pki.Pair
		err    error
	)
	if in.CA == nil {
		server, err = askTrustd(ctx, in)
	} else if server, err = in.Leaf.Issue(in.CA); err == nil {
		fresh.forwarding, err = ClientTLS(in.CA, in.Roots, role.Impersonator)
	}
	if err != nil {
		return nil, err
	}
	fresh.server, err = server.TLS()
	return fresh, err
}

// ClientTLS issues a Talos API client certificate with one role.
func ClientTLS(ca *pki.Authority, roots []byte, as role.Role) (*tls.Config, error) {
	pair, err := pki.Leaf{Organization: []string{string(as)}, Usage: pki.Client, Lifetime: certificateLifetime}.Issue(ca)
	if err != nil {
		return nil, err
	}
	return pki.ClientTLS(roots, pair)
}

// ServeMaintenance runs the maintenance API until ctx ends. Its certificate comes from a throwaway CA, and every
// caller is a reader.
func ServeMaintenance(ctx context.Context, h *host.Host, register func(grpc.ServiceRegistrar)) error {
	ca, err := talosx509.NewSelfSignedCertificateAuthority()
	if err != nil {
		return err
	}
	pair, err := pki.Leaf{
		CommonName: constants.MaintenanceServiceCommonName,
		SANs:       append(h.State().OwnNames(), "127.0.0.1", "::1"),
		Usage:      pki.Server,
		Lifetime:   certificateLifetime,
	}.Issue(talosx509.NewCertificateAndKeyFromCertificateAuthority(ca))
	if err != nil {
		return err
	}
	certificate, err := pair.TLS()
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&certificate)))
	register(server)
	return serve(ctx, server, constants.ApidPort)
}

// serve runs a server until ctx ends, then leaves calls in flight a moment to be answered.
func serve(ctx context.Context, server *grpc.Server, port int) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf(":%d", port))
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		defer time.AfterFunc(500*time.Millisecond, server.Stop).Stop()
		server.GracefulStop()
		return nil
	}
}
