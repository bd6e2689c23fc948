package talosclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/proxy"
)

const (
	handshakeTimeout = 8 * time.Second
	// headStart is how long a silent host delays the try at the next.
	headStart    = 500 * time.Millisecond
	triesPerHost = 3
	// clientValidity is short, since every connection gets a new certificate, but allows for a wrong clock.
	clientValidity = 12 * time.Hour
)

// What a Talos port can turn out to be. Test for them with errors.Is.
var (
	ErrMaintenance = errors.New("the machine is in maintenance mode")
	ErrConfigured  = errors.New("the machine already has this cluster's config")
	ErrForeign     = errors.New("the machine belongs to another cluster: its certificate is not from this cluster's Talos CA")
)

// DialError says that a host's Talos port could not be used, so the call was never sent.
type DialError struct {
	// Address is the host and port.
	Address string
	Err     error
}

func (e *DialError) Error() string { return e.Address + ": " + e.Err.Error() }
func (e *DialError) Unwrap() error { return e.Err }

// dialer makes a TLS connection to the first of its hosts that answers as expected.
type dialer struct {
	hosts       []string
	port        int
	trust       pki.Trust
	maintenance bool
}

func (d dialer) dial(ctx context.Context) (net.Conn, error) {
	if len(d.hosts) == 0 {
		return nil, errors.New("no address leads to the Talos API")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type outcome struct {
		conn net.Conn
		err  *DialError
	}
	outcomes := make(chan outcome)
	try := func(host string) {
		address := net.JoinHostPort(host, strconv.Itoa(d.port))
		conn, err := d.handshake(ctx, address)
		select {
		case outcomes <- outcome{conn, &DialError{address, err}}:
		case <-ctx.Done():
			if conn != nil {
				_ = conn.Close()
			}
		}
	}

	var failures []error
	var failed []string
	for started, ended := 0, 0; ended < len(d.hosts); {
		if started < len(d.hosts) {
			go try(d.hosts[started])
			started++
		}
		select {
		case o := <-outcomes:
			if o.conn != nil {
				return o.conn, nil
			}
			ended++
			if !slices.Contains(failed, o.err.Address) {
				failed, failures = append(failed, o.err.Address), append(failures, o.err)
			}
		case <-time.After(headStart):
		case <-ctx.Done():
			return nil, errors.Join(append(failures, ctx.Err())...)
		}
	}
	return nil, errors.Join(failures...)
}

// handshake decides what the other side is on the connection that will carry the calls, so that a
// machine cannot change between the check and the call.
func (d dialer) handshake(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()

	var issuer pki.KeyPair
	var untrusted error
	var mutual bool
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		NextProtos: []string{"h2"},
		// The chain is verified below. The name is not, so that a missing SAN can be repaired.
		InsecureSkipVerify: true, //nolint:gosec // See above.
		VerifyConnection: func(state tls.ConnectionState) error {
			issuer, untrusted = d.trust.IssuerOf(state.PeerCertificates, "")
			return nil
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			mutual = true
			if errors.As(untrusted, &x509.UnknownAuthorityError{}) {
				return nil, ErrForeign
			}
			if untrusted != nil {
				return nil, untrusted
			}
			return clientCertificate(issuer)
		},
	}
	conn, err := proxy.DialTLS(ctx, address, config)
	if err != nil {
		return nil, err
	}
	switch {
	case !mutual && !d.maintenance:
		err = ErrMaintenance
	case mutual && d.maintenance:
		err = ErrConfigured
	default:
		return conn, nil
	}
	_ = conn.Close()
	return nil, err
}

func clientCertificate(issuer pki.KeyPair) (*tls.Certificate, error) {
	pair, err := pki.Authorities{Talos: issuer}.TalosAdmin(time.Now().Add(clientValidity))
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	if err != nil {
		return nil, fmt.Errorf("loading the client certificate: %w", err)
	}
	return &certificate, nil
}
