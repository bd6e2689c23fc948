package kube

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/proxy"
)

const (
	// serverName is in every kube-apiserver's certificate. Verifying it, and not the address dialled, keeps a cluster
	// reachable while a missing SAN is being repaired.
	serverName = "kubernetes"
	// attemptsPerURL is enough to get past a balancer's dead members.
	attemptsPerURL = 3
	connectTimeout = 5 * time.Second
	requestTimeout = 30 * time.Second
	clientValidity = 7 * 24 * time.Hour
)

// failover sends each request to whichever of several hosts answers.
type failover struct {
	hosts     []string
	transport http.RoundTripper
	// preferred indexes the host that last answered.
	preferred atomic.Int64
}

func newFailover(trust pki.Trust, urls []string) (*failover, error) {
	dial, err := adminDialer(trust)
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes CA: %w", err)
	}
	f := &failover{transport: &http.Transport{
		DialTLSContext: dial,
		// A kept connection hangs once its member dies or the VIP moves, and pins retries to one member.
		DisableKeepAlives: true,
	}}
	for _, text := range urls {
		parsed, err := url.Parse(text)
		if err != nil {
			return nil, err
		}
		f.hosts = append(f.hosts, parsed.Host)
	}
	return f, nil
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// adminDialer shows each server a certificate from that server's own authority.
func adminDialer(trust pki.Trust) (dialFunc, error) {
	clients := map[pki.KeyPair]tls.Certificate{}
	for _, authority := range trust {
		admin, err := pki.Authorities{Kubernetes: authority}.KubernetesAdmin(time.Now().Add(clientValidity))
		if err == nil {
			clients[authority], err = admin.TLS()
		}
		if err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		var issuer pki.KeyPair
		conn, err := proxy.DialTLS(ctx, address, &tls.Config{
			MinVersion: tls.VersionTLS12, ServerName: serverName,
			InsecureSkipVerify: true, //nolint:gosec // VerifyConnection does it.
			VerifyConnection: func(state tls.ConnectionState) (err error) {
				if issuer, err = trust.IssuerOf(state.PeerCertificates, serverName); err != nil {
					return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
				}
				return nil
			},
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return new(clients[issuer]), nil },
		})
		if err != nil {
			return nil, err
		}
		return conn, nil
	}, nil
}

func (f *failover) RoundTrip(request *http.Request) (response *http.Response, err error) {
	first := int(f.preferred.Load())
	for attempt := range attemptsPerURL * len(f.hosts) {
		index := (first + attempt) % len(f.hosts)
		answer, sent, failure := f.send(request, f.hosts[index])
		if failure == nil && answer.StatusCode < http.StatusInternalServerError {
			f.preferred.Store(int64(index))
			return answer, nil
		}
		// A write that reached a server may have taken effect, so only the caller may repeat it.
		if sent && request.Method != http.MethodGet {
			return answer, failure
		}
		// An attempt that the deadline cut short says less than the one before it.
		if request.Context().Err() != nil && attempt > 0 {
			break
		}
		response, err = answer, failure
	}
	return response, err
}

// send makes one request, reads the whole answer, and says whether the request may have reached a server.
func (f *failover) send(original *http.Request, host string) (response *http.Response, sent bool, err error) {
	ctx, cancel := context.WithTimeout(original.Context(), requestTimeout)
	defer cancel()
	var connected atomic.Bool
	request := original.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	request.URL.Host, request.Host = host, host
	if original.GetBody != nil {
		if request.Body, err = original.GetBody(); err != nil {
			return nil, false, err
		}
	}
	if response, err = f.transport.RoundTrip(request); err != nil {
		return nil, connected.Load(), err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, true, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, true, nil
}
