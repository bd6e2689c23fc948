package apid

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/security"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

const trustdTimeout = 10 * time.Second

// ServeTrustd runs a control plane's trustd until ctx ends.
func (a *API) ServeTrustd(ctx context.Context) error {
	if !a.host.AwaitTimeSync(ctx, "trustd") {
		return nil
	}
	select {
	case <-a.certified:
	case <-ctx.Done():
		return nil
	}
	server := grpc.NewServer(grpc.Creds(a.serverCredentials(tls.NoClientCert)))
	security.RegisterSecurityServiceServer(server, &trustd{host: a.host})
	a.host.ServiceUp("trustd")
	return serve(ctx, server, constants.TrustdPort)
}

type trustd struct {
	security.UnimplementedSecurityServiceServer

	host *host.Host
}

// Certificate signs a server certificate, never a client's, for anyone who knows the machine token.
func (t *trustd) Certificate(ctx context.Context, in *security.CertificateRequest) (*security.CertificateResponse, error) {
	secrets := t.host.State().Config.Machine().Security()
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "token"), secrets.Token()) {
		return nil, status.Error(codes.Unauthenticated, codes.Unauthenticated.String())
	}
	request, err := pki.ParseRequest(in.Csr)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	request.Subject.Organization = nil
	crt, err := pki.Sign(secrets.IssuingCA(), request, pki.Server, certificateLifetime)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "failed to sign CSR: %s", err)
	}
	return &security.CertificateResponse{Ca: pki.Bundle(secrets.IssuingCA(), secrets.AcceptedCAs()), Crt: crt}, nil
}

// askTrustd has a worker's certificate signed by the first control plane that answers.
func askTrustd(ctx context.Context, in certificateInputs) (pki.Pair, error) {
	if len(in.Trustds) == 0 {
		return pki.Pair{}, errors.New("no control plane endpoints discovered yet")
	}
	request, key, err := in.Leaf.Request()
	if err != nil {
		return pki.Pair{}, err
	}
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(ctx, "token", in.Token), trustdTimeout)
	defer cancel()

	type answer struct {
		crt []byte
		err error
	}
	answers := make(chan answer, len(in.Trustds))
	for _, address := range in.Trustds {
		go func() {
			crt, err := requestCertificate(ctx, address, in.Roots, request)
			answers <- answer{crt, err}
		}()
	}
	for range in.Trustds {
		got := <-answers
		if got.err == nil {
			return pki.Pair{Crt: got.crt, Key: key}, nil
		}
		err = errors.Join(err, got.err)
	}
	return pki.Pair{}, err
}

func requestCertificate(ctx context.Context, address string, roots, request []byte) ([]byte, error) {
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(address, strconv.Itoa(constants.TrustdPort)),
		grpc.WithTransportCredentials(credentials.NewClientTLSFromCert(pki.Pool(roots), "")))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	response, err := security.NewSecurityServiceClient(conn).Certificate(ctx, &security.CertificateRequest{Csr: request})
	return response.GetCrt(), err
}
