package endpointcheck

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAFamilyWithNoRouteIsLeftOut(t *testing.T) {
	mapped, ipv4, ipv6 := netip.MustParseAddr("::ffff:192.0.2.1"), netip.MustParseAddr("192.0.2.2"), netip.MustParseAddr("2001:db8::1")
	all := []netip.Addr{mapped, ipv4, ipv6}
	with := func(routable ...netip.Addr) []netip.Addr {
		return inUsableFamilies(slices.Clone(all), func(address netip.Addr) bool { return slices.Contains(routable, address) })
	}
	assert.Equal(t, []netip.Addr{mapped, ipv4}, with(ipv4))
	assert.Equal(t, []netip.Addr{ipv6}, with(ipv6))
	assert.Equal(t, all, with(mapped.Unmap(), ipv6))
	assert.Equal(t, all, with(), "with no route at all, the check must say so")
}
