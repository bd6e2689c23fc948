package endpointcheck

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

func resolveRoutable(ctx context.Context, network, host string) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, network, host)
	return inUsableFamilies(addresses, isRoutable), err
}

// inUsableFamilies leaves out a family that this machine does not have, as clients do. That a laptop lacks IPv6 is no
// fault of a dual-stack endpoint.
func inUsableFamilies(addresses []netip.Addr, routable func(netip.Addr) bool) []netip.Addr {
	usable := map[plan.Family]bool{}
	for _, address := range addresses {
		if address = address.Unmap(); routable(address) {
			usable[plan.FamilyOf(address)] = true
		}
	}
	return slices.DeleteFunc(addresses, func(address netip.Addr) bool { return len(usable) > 0 && !usable[plan.FamilyOf(address.Unmap())] })
}

// isRoutable asks the kernel. Connecting a UDP socket sends nothing.
func isRoutable(address netip.Addr) bool {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, plan.KubernetesPort)))
	return err == nil && conn.Close() == nil
}
