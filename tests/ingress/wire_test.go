package ingress_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

// The lab runs no pods, so the tests here play Traefik and MetalLB's speaker. That shows what the cloud lets through,
// and what clients make of the Secret's certificate.

const (
	patience = 2 * time.Minute
	// silence is how long a connection must go unanswered to count as dropped.
	silence = 2 * time.Second
)

// serve answers HTTPS with the node's name until the test ends. Handlers can be added to what it returns.
func (d *deployment) serve(t *testing.T, node string, port uint16) *http.ServeMux {
	listener, err := d.host(node).Listen(netip.AddrPortFrom(netip.IPv4Unspecified(), port))
	require.NoError(t, err)
	routes := http.NewServeMux()
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, node) })
	server := &http.Server{Handler: routes, ReadHeaderTimeout: patience, ErrorLog: log.New(io.Discard, "", 0)}
	secured := tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{d.installed.certificate(t)}})
	go func() { _ = server.Serve(secured) }() // It ends with an error when it is closed.
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return routes
}

// announce has a node answer for the VIP until the test ends. As with MetalLB, no link has the address.
func (d *deployment) announce(t *testing.T, node string, vip netip.Addr) {
	host := d.host(node)
	require.NoError(t, host.IP("route", "add", "local", vip.String(), "dev", "lo"))
	t.Cleanup(func() { assert.NoError(t, host.IP("route", "delete", "local", vip.String(), "dev", "lo")) })
	// The ARP requests for an address that nobody has tell the neighbours where their sender is.
	nobody := netip.AddrPortFrom(secondVIP.Next(), 9)
	require.NoError(t, host.IP("neighbour", "flush", "to", nobody.Addr().String()))
	require.NoError(t, host.Do(func() error {
		conn, err := net.DialUDP("udp", &net.UDPAddr{IP: vip.AsSlice()}, net.UDPAddrFromAddrPort(nobody))
		if err != nil {
			return err
		}
		_, err = conn.Write([]byte{0})
		return errors.Join(err, conn.Close())
	}))
}

// whoAnswers calls an address from the operator's machine, and trusts only the stack's output.
func (d *deployment) whoAnswers(t *testing.T, address netip.AddrPort) (string, error) {
	client := http.Client{Timeout: 2 * silence, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: d.trusted(t)}, DisableKeepAlives: true,
	}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address.String(), nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	name, err := io.ReadAll(response.Body)
	return string(name), err
}

func (d *deployment) assertServedBy(t *testing.T, address netip.AddrPort, node string) {
	t.Helper()
	var answer string
	lab.Eventually(t, patience, "an answer at "+address.String(), func() (err error) {
		answer, err = d.whoAnswers(t, address)
		return err
	})
	assert.Equal(t, node, answer)
}

func (d *deployment) assertStrangerShutOut(t *testing.T, address netip.AddrPort) {
	t.Helper()
	assertSilent(t, d.cloud.Stranger.DialContext, address)
}

func assertSilent(t *testing.T, dial func(context.Context, string, string) (net.Conn, error), address netip.AddrPort) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), silence)
	defer cancel()
	conn, err := dial(ctx, "tcp", address.String())
	if err == nil {
		require.NoError(t, conn.Close())
	}
	timeout, isNetError := errors.AsType[net.Error](err)
	assert.True(t, isNetError && timeout.Timeout(), "%s was not silent: %v", address, err)
}

func (d *deployment) moveVIP(t *testing.T) {
	address := netip.AddrPortFrom(firstVIP, 443)
	for _, node := range []string{"cp-1", "cp-2", "cp-3"} {
		t.Run(node, func(t *testing.T) {
			d.serve(t, node, address.Port())
			d.announce(t, node, firstVIP)
			d.assertServedBy(t, address, node)
			if node == "cp-3" {
				d.assertStrangerShutOut(t, address)
			}
		})
	}

	t.Run("control: a port without the address pair", func(t *testing.T) {
		// Every node may call every kubelet, so only the pair stands between this call and its answer.
		const kubeletPort = 10250
		private, _ := d.addresses(t, "general-1")
		d.serve(t, "general-1", kubeletPort)
		d.announce(t, "general-1", firstVIP)
		conn, err := d.host("cp-1").DialContext(t.Context(), "tcp", netip.AddrPortFrom(netip.MustParseAddr(private[0]), kubeletPort).String())
		require.NoError(t, err)
		require.NoError(t, conn.Close())
		assertSilent(t, d.host("cp-1").DialContext, netip.AddrPortFrom(firstVIP, kubeletPort))
	})

	t.Run("control: a certificate for one address fails at the others", func(t *testing.T) {
		_, public := d.addresses(t, "cp-2")
		d.serve(t, "cp-2", address.Port())
		_, err := d.whoAnswers(t, netip.AddrPortFrom(netip.MustParseAddr(public[0]), address.Port()))
		assert.ErrorContains(t, err, "certificate is valid for "+firstVIP.String()+", not "+public[0])
	})
}
