package sharedwire

import (
	"encoding/binary"
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// How the node ranges are cut. Every machine's address rests on these, so they must never change.
const (
	// maxRegions is how many blocks the node ranges are cut into.
	maxRegions = 16
	// subnetBits number a public and a private subnet for each region.
	subnetBits      = 5
	ipv6SubnetBits  = 64
	longestIPv4Bits = 27

	gatewayHost   = 1
	vipHost       = 5
	firstNodeHost = 10
)

// subnets are one side of a region, public or private: a part of each node range, IPv4 first.
type subnets input.List[netip.Prefix]

// VIP is the address that the region's control planes share.
func (r *laidRegion) VIP() input.Value[netip.Addr] { return r.Public.host(vipHost) }

// Gateway is the address of the router through which the region's private nodes reach the IPv4 internet.
func (r *laidRegion) Gateway() input.Value[netip.Addr] { return r.Private.host(gatewayHost) }

// NodeAddresses returns the first and last of the IPv4 addresses that nodes may get.
func (s subnets) NodeAddresses() (first, last input.Value[netip.Addr]) {
	return s.host(firstNodeHost), s.host(firstNodeHost + s.room() - 1)
}

// room leaves out the broadcast address.
func (s subnets) room() int {
	if len(s) == 0 || !s[0].V.IsValid() {
		return 0
	}
	return 1<<(32-s[0].V.Bits()) - firstNodeHost - 1
}

// host is invalid while the subnet is unknown, and after a problem with it.
func (s subnets) host(number int) input.Value[netip.Addr] {
	if len(s) == 0 {
		return input.Value[netip.Addr]{}
	}
	if !s[0].V.IsValid() {
		return input.Derive(s[0], netip.Addr{})
	}
	return input.Derive(s[0], offset(s[0].V.Addr(), number))
}

func checkCarvable(problems *problem.List, c *plan.Cluster) bool {
	for _, whole := range c.Network.Nodes {
		longest := longestIPv4Bits - subnetBits
		if whole.V.Addr().Is6() {
			longest = ipv6SubnetBits - subnetBits
		}
		if whole.V.Bits() > longest {
			problems.Addf(plan.NodeRangesPath, "%s is too small to cut into two subnets for each of %d regions; use a /%d or larger", whole, maxRegions, longest)
		}
	}
	return !problems.Has(plan.NodeRangesPath)
}

// carve returns one of a range's subnets. IPv4 subnets fill their range; IPv6 ones are its first /64s.
func carve(whole input.Value[netip.Prefix], index int) input.Value[netip.Prefix] {
	switch start := whole.V.Addr(); {
	case whole.Unknown:
		return whole
	case start.Is4():
		bits := whole.V.Bits() + subnetBits
		return input.Derive(whole, netip.PrefixFrom(offset(start, index<<(start.BitLen()-bits)), bits))
	default:
		bytes := start.As16()
		bytes[ipv6SubnetBits/8-1] |= byte(index) //nolint:gosec // It has subnetBits bits.
		return input.Derive(whole, netip.PrefixFrom(netip.AddrFrom16(bytes), ipv6SubnetBits))
	}
}

// offset adds to an IPv4 address.
func offset(address netip.Addr, by int) netip.Addr {
	bytes := address.As4()
	binary.BigEndian.PutUint32(bytes[:], binary.BigEndian.Uint32(bytes[:])+uint32(by)) //nolint:gosec // It stays inside a range.
	return netip.AddrFrom4(bytes)
}
