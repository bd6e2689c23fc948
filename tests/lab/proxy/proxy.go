// Package proxy runs a bastion's proxies.
package proxy

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/armon/go-socks5"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// Serve returns the URLs of an HTTP and a SOCKS proxy on a host, which run until the test ends.
func Serve(t lab.T, host *fabric.Namespace, address netip.Addr) []string {
	t.Helper()
	listen := func(port uint16) net.Listener {
		listener, err := host.Listen(netip.AddrPortFrom(address, port))
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	forHTTP, forSOCKS := listen(3128), listen(1080)
	socks, err := socks5.New(&socks5.Config{Dial: host.DialContext, Logger: log.New(io.Discard, "", 0)})
	require.NoError(t, err)
	go func() { _ = socks.Serve(forSOCKS) }()
	go func() { _ = (&http.Server{Handler: tunnel{host}, ReadHeaderTimeout: time.Minute}).Serve(forHTTP) }()
	return []string{"http://" + forHTTP.Addr().String(), "socks5://" + forSOCKS.Addr().String()}
}

// tunnel answers CONNECT. It looks names up where the lab's DNS is.
type tunnel struct{ host *fabric.Namespace }

func (t tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target, err := net.ResolveTCPAddr("tcp", r.Host)
	var server net.Conn
	if err == nil {
		server, err = t.host.DialContext(r.Context(), "tcp", target.String())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
