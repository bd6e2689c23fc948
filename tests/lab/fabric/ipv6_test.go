package fabric_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

func TestARuleAdmitsOneFamily(t *testing.T) {
	l := lab.New(t)
	rack := l.DualStackMetal("10.6.0.0/24", "fd00:6::/64")
	server, friend := newHost(t, l, rack, "10.6.0.2"), newHost(t, l, rack, "10.6.0.3")
	require.NoError(t, server.port.SetFilter(&fabric.Filter{
		Ingress: []fabric.Rule{{Protocol: "tcp", Remote: []netip.Prefix{netip.MustParsePrefix("fd00:6::3/128")}}},
	}))
	assert.Equal(t, "10.6.0.2", answer(t, friend.Namespace, "[fd00:6::2]:80"))
	assertSilent(t, friend.Namespace, "10.6.0.2:80")
	assertSilent(t, l.Fabric.Operator, "[fd00:6::2]:80")
}

func TestPeersAreThoseThatAnswered(t *testing.T) {
	l := lab.New(t)
	rack := l.DualStackMetal("10.7.0.0/24", "fd00:7::/64")
	newHost(t, l, rack, "10.7.0.2")
	client := newHost(t, l, rack, "10.7.0.3")
	for _, address := range []string{"10.7.0.2:80", "[fd00:7::2]:80", "10.7.0.3:81"} {
		conn, err := client.DialContext(t.Context(), "tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
	}
	assertSilent(t, client.Namespace, "10.7.0.9:80")

	peers, err := client.Peers(t.Context(), 80)
	require.NoError(t, err)
	assert.Equal(t, []netip.Addr{netip.MustParseAddr("10.7.0.2"), netip.MustParseAddr("fd00:7::2")}, peers)
}
