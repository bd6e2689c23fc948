package aws_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func byIPv6(t *testing.T, nameAndPort string) string {
	t.Helper()
	address, err := net.ResolveTCPAddr("tcp6", nameAndPort)
	require.NoError(t, err)
	return address.String()
}

// checkDualStack relies on the lists of examples/aws, which admit one IPv6 range to Kubernetes and none to Talos.
func (d *deployment) checkDualStack(t *testing.T) {
	colleague, stranger := d.cloud.Stranger(t, "2001:db8:100::10"), d.cloud.Stranger(t, "2001:db8:bad::10")
	requireDropped(t, stranger, byIPv6(t, d.externalKubernetes(t)))
	requireDropped(t, colleague, byIPv6(t, d.externalTalos()))
	overIPv6 := d.clients.From(colleague)

	var want []string
	for _, n := range d.Nodes {
		want = append(want, n.Address+" "+n.IPv6Address)
	}
	registered := overIPv6.MustKubectl(t, "get", "nodes", "-o",
		`jsonpath={range .items[*]}{.status.addresses[?(@.type=="InternalIP")].address},{end}`)
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSuffix(registered, ","), ","))
	assert.Equal(t, `["IPv4","IPv6"]`, overIPv6.MustKubectl(t, "get", "service", "-n", "kube-system", "kube-dns", "-o", "jsonpath={.spec.ipFamilies}"))
	assert.NotContains(t, d.clients.MustTalosctl(t, "-n", d.Nodes[0].Address, "etcd", "members"), "[", "etcd keeps to IPv4")

	first, worker := netip.MustParseAddr(d.Nodes[0].IPv6Address), d.cloud.Machine(t, d.Nodes[len(d.Nodes)-1].MachineID).Namespace()
	requireAnswer(t, worker, netip.AddrPortFrom(first, 6443).String())
	requireDropped(t, worker, netip.AddrPortFrom(first, 50000).String())
	requireDropped(t, colleague, netip.AddrPortFrom(first, 6443).String())
	requireAnswer(t, worker, byIPv6(t, hostPort(t, d.Endpoints.Kubernetes.Internal)))

	site, err := stranger.Listen(netip.MustParseAddrPort("[2001:db8:bad::10]:80"))
	require.NoError(t, err)
	defer site.Close()
	conn, err := worker.DialContext(t.Context(), "tcp6", site.Addr().String())
	require.NoError(t, err, "a private node's way out")
	require.NoError(t, conn.Close())
}
