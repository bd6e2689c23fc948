package aws

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

var (
	// publicIPv6Range holds the ranges that moto gives to VPCs.
	publicIPv6Range = netip.MustParsePrefix("2400:6500::/32")
	ipv6Router      = netip.MustParseAddr("fe80::1")
)

// routeIPv6 readies the router of a VPC that has an IPv6 range.
func (v *vpc) routeIPv6() error {
	if !v.ipv6.IsValid() {
		return nil
	}
	return errors.Join(
		v.router.IP("address", "add", ipv6Router.String()+"/64", "dev", "inside", "nodad"),
		v.router.IP("route", "add", v.ipv6.String(), "dev", "inside"),
		v.router.IP("route", "add", "::/0", "dev", "outside"),
		v.router.Sysctl("net/ipv6/conf/outside/proxy_ndp", "1"),
		v.router.Sysctl("net/ipv6/neigh/outside/proxy_delay", "0"),
	)
}

// advertised returns the routes that a subnet's hosts get for IPv6 without asking.
func (v *vpc) advertised(in subnet) []fabric.Route {
	if !in.IPv6.IsValid() {
		return nil
	}
	return []fabric.Route{{To: v.ipv6}, fabric.DefaultRoute(ipv6Router)}
}

// realiseIPv6 translates nothing: an internet gateway passes both ways, and an egress-only one what begins inside.
func (c *Cloud) realiseIPv6() (err error) {
	for id, v := range c.vpcs {
		if !v.ipv6.IsValid() {
			continue
		}
		var passing strings.Builder
		for _, s := range c.ec2.Subnets {
			if s.VPC != id || !s.IPv6.IsValid() {
				continue
			}
			wayOut := c.ec2.defaultIPv6Route(s)
			bothWays := slices.Contains(c.ec2.InternetGateways, internetGateway{ID: wayOut.InternetGateway, VPC: id})
			if bothWays {
				fmt.Fprintf(&passing, "iifname \"outside\" ip6 daddr %s accept\n", s.IPv6)
			}
			if bothWays || slices.Contains(c.ec2.EgressGateways, egressGateway{ID: wayOut.EgressGateway, VPC: id}) {
				fmt.Fprintf(&passing, "ip6 saddr %s accept\n", s.IPv6)
			}
		}
		if rules := fmt.Sprintf(ipv6RouterRules, &passing); rules != v.ipv6Rules {
			v.ipv6Rules, err = rules, errors.Join(err, v.router.SetTable("ip6 vpc", rules))
		}
		for _, g := range c.guardedPorts() {
			err = errors.Join(err, v.answerFor(g.addresses))
		}
	}
	return err
}

const ipv6RouterRules = `chain passing {
type filter hook forward priority filter; policy drop
ct state established,related accept
%s}`

// answerFor makes the internet send the router what is meant for addresses of the VPC.
func (v *vpc) answerFor(addresses []netip.Addr) (err error) {
	for _, address := range addresses {
		if v.ipv6.Contains(address) && !v.held[address] {
			v.held[address] = true
			err = errors.Join(err, v.router.IP("neighbour", "add", "proxy", address.String(), "dev", "outside"))
		}
	}
	return err
}

// ipv6Beside returns the IPv6 address of a load balancer's node, which ends in its IPv4 address.
func (s subnet) ipv6Beside(ipv4 netip.Addr) netip.Addr {
	address := s.IPv6.Addr().As16()
	copy(address[12:], ipv4.AsSlice())
	return netip.AddrFrom16(address)
}
