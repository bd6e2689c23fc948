package fabric_test

import (
	"context"
	"io"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

func TestMain(m *testing.M) { lab.Main(m) }

// host answers every connection to ports 80 and 81 with its address.
type host struct {
	*fabric.Namespace
	port *fabric.Port
}

func newHost(t *testing.T, l *lab.Lab, rack *lab.Metal, address string) host {
	ns, err := l.Fabric.NewNamespace(address)
	require.NoError(t, err)
	nic := rack.NIC("eth0", address)
	require.NoError(t, ns.Plug(nic))
	for _, port := range []uint16{80, 81} {
		listener, err := ns.Listen(netip.AddrPortFrom(netip.IPv4Unspecified(), port))
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, address)
				_ = conn.Close()
			}
		}()
	}
	return host{ns, nic.Port}
}

func ask(from *fabric.Namespace, address string, patience time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := from.DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

func answer(t *testing.T, from *fabric.Namespace, address string) string {
	t.Helper()
	got, err := ask(from, address, 10*time.Second)
	require.NoError(t, err)
	return got
}

func assertSilent(t *testing.T, from *fabric.Namespace, address string) {
	t.Helper()
	_, err := ask(from, address, 300*time.Millisecond)
	assert.ErrorContains(t, err, "timeout", address)
}

func only(address string) []netip.Prefix {
	return []netip.Prefix{netip.MustParsePrefix(address + "/32")}
}

func TestFilter(t *testing.T) {
	l := lab.New(t)
	rack := l.Metal("10.1.0.0/24")
	server, friend := newHost(t, l, rack, "10.1.0.2"), newHost(t, l, rack, "10.1.0.3")
	filter := fabric.Filter{
		Ingress: []fabric.Rule{{Protocol: "tcp", FromPort: 80, ToPort: 80, Remote: only("10.1.0.3")}, {}},
		Sources: only("10.1.0.2"),
	}
	require.NoError(t, server.port.SetFilter(&filter))
	assert.Equal(t, "10.1.0.2", answer(t, friend.Namespace, "10.1.0.2:80"), "replies need no egress rule")
	assertSilent(t, friend.Namespace, "10.1.0.2:81")
	assertSilent(t, l.Fabric.Operator, "10.1.0.2:80")
	assertSilent(t, server.Namespace, "10.1.0.3:80")

	require.NoError(t, server.port.Unplug())
	nic := rack.NIC("eth0", "10.1.0.2")
	nic.Port = server.port
	require.NoError(t, server.Plug(nic))
	assertSilent(t, friend.Namespace, "10.1.0.2:81")

	require.NoError(t, server.IP("address", "add", "10.1.0.9/32", "dev", "eth0"))
	assertSilent(t, friend.Namespace, "10.1.0.9:80")
	filter.Sources = append(filter.Sources, only("10.1.0.9")...)
	filter.Egress = []fabric.Rule{{Remote: fabric.Anywhere()}}
	require.NoError(t, server.port.SetFilter(&filter))
	assert.Equal(t, "10.1.0.2", answer(t, friend.Namespace, "10.1.0.9:80"))
	assert.Equal(t, "10.1.0.3", answer(t, server.Namespace, "10.1.0.3:80"))

	require.NoError(t, server.port.SetFilter(nil))
	assert.Equal(t, "10.1.0.2", answer(t, l.Fabric.Operator, "10.1.0.2:81"))
}

func TestDNS(t *testing.T) {
	l := lab.New(t)
	client := newHost(t, l, l.Metal("10.2.0.0/24"), "10.2.0.2")
	l.Fabric.DNS.Set("API.example.com.", netip.MustParseAddr("10.2.0.2"), netip.MustParseAddr("10.2.0.3"))

	addresses, err := net.LookupHost("api.example.com")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"10.2.0.2", "10.2.0.3"}, addresses)
	out, err := client.Command(t.Context(), "getent", "hosts", "api.example.com").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "10.2.0.3")

	l.Fabric.DNS.Set("api.example.com")
	_, err = net.LookupHost("api.example.com")
	assert.ErrorContains(t, err, "no such host")
}

func TestBalancer(t *testing.T) {
	l := lab.New(t)
	rack := l.Metal("10.3.0.0/24")
	front, first, second := newHost(t, l, rack, "10.3.0.2"), newHost(t, l, rack, "10.3.0.3"), newHost(t, l, rack, "10.3.0.4")
	const listener = "10.3.0.2:443"
	balancer, err := fabric.NewBalancer(front.Namespace, netip.MustParseAddrPort(listener))
	require.NoError(t, err)
	defer balancer.Close()
	twoAnswers := func() []string {
		return []string{answer(t, l.Fabric.Operator, listener), answer(t, l.Fabric.Operator, listener)}
	}
	waitForHealthy := func(count int) {
		require.Eventually(t, func() bool { return len(balancer.Healthy()) == count }, time.Minute, 20*time.Millisecond)
	}
	pool := fabric.Pool{
		Members: []netip.AddrPort{netip.MustParseAddrPort("10.3.0.3:80"), netip.MustParseAddrPort("10.3.0.4:80")},
		Check:   fabric.HealthCheck{Interval: 50 * time.Millisecond, Timeout: 500 * time.Millisecond, Rise: 2, Fall: 2},
	}
	balancer.Set(pool)
	waitForHealthy(2)
	assert.ElementsMatch(t, []string{"10.3.0.3", "10.3.0.4"}, twoAnswers())

	require.NoError(t, first.port.SetConnected(false))
	waitForHealthy(1)
	assert.Equal(t, []string{"10.3.0.4", "10.3.0.4"}, twoAnswers())

	require.NoError(t, second.port.SetConnected(false))
	waitForHealthy(0)
	assert.Equal(t, []string{"", ""}, twoAnswers(), "with no healthy member, clients see EOF")

	pool.FailOpen, pool.Check.Port = true, 1
	balancer.Set(pool)
	require.NoError(t, first.port.SetConnected(true))
	require.NoError(t, second.port.SetConnected(true))
	assert.ElementsMatch(t, []string{"10.3.0.3", "10.3.0.4"}, twoAnswers())
}
