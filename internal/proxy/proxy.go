// Package proxy dials a cluster's APIs as kubectl and talosctl would: through HTTPS_PROXY, unless NO_PROXY excepts them.
package proxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"

	"github.com/siderolabs/talos/pkg/machinery/client/dialer"
	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"
)

// For returns the proxy for a host and port, or nil.
func For(address string) *url.URL {
	proxy, _ := httpproxy.FromEnvironment().ProxyFunc()(&url.URL{Scheme: "https", Host: address}) // Only HTTP_PROXY can fail it.
	return proxy
}

// Dial connects to a host and port. Behind a proxy, it is the proxy that looks the name up.
func Dial(ctx context.Context, address string) (net.Conn, error) {
	proxy := For(address)
	if proxy == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	conn, err := through(ctx, proxy, address)
	if err != nil {
		return nil, fmt.Errorf("through the proxy %s of HTTPS_PROXY: %w", proxy.Host, err)
	}
	return conn, nil
}

func through(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if via, err := socks.FromURL(proxy, socks.Direct); err == nil {
		return via.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	}

	// The library waits for an HTTP proxy's answer however long that takes.
	type outcome struct {
		conn net.Conn
		err  error
	}
	done := make(chan outcome)
	go func() {
		conn, err := dialer.DynamicProxyDialer(ctx, address)
		select {
		case done <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.conn, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// DialTLS is [Dial] and a handshake.
func DialTLS(ctx context.Context, address string, config *tls.Config) (*tls.Conn, error) {
	conn, err := Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return Handshake(ctx, conn, config)
}

// Handshake starts TLS on a connection, and closes it if that fails.
func Handshake(ctx context.Context, conn net.Conn, config *tls.Config) (*tls.Conn, error) {
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}
