package aws

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// vpc is one switch for all subnets, and a router that is their internet gateway and their NAT gateways.
type vpc struct {
	addresses netip.Prefix
	// ipv6 is invalid in a VPC that was created without such a range.
	ipv6   netip.Prefix
	lan    *fabric.Switch
	router *fabric.Namespace
	ports  []*fabric.Port
	// held has the router's addresses, and the rules are its nftables tables.
	held             map[netip.Addr]bool
	rules, ipv6Rules string
}

func (c *Cloud) addVPCs() error {
	for _, described := range c.ec2.VPCs {
		if c.vpcs[described.ID] != nil {
			continue
		}
		lan, err := c.lab.Fabric.NewSwitch(described.ID)
		if err != nil {
			return err
		}
		router, err := c.lab.Fabric.NewRouter(described.ID + " router")
		if err != nil {
			return err
		}
		inside, outside := lan.NewPort(), c.internet.NewPort()
		c.vpcs[described.ID] = &vpc{
			addresses: described.Range, ipv6: described.IPv6, lan: lan, router: router, ports: []*fabric.Port{inside, outside},
			held: map[netip.Addr]bool{},
		}
		err = errors.Join(
			router.Plug(fabric.NIC{Port: inside, Name: "inside", Routes: []fabric.Route{{To: described.Range}}}),
			router.Plug(fabric.NIC{Port: outside, Name: "outside", Routes: []fabric.Route{{To: fabric.Anywhere()[0]}}}),
			c.vpcs[described.ID].routeIPv6(),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cloud) removeVPCs() (err error) {
	for id, v := range c.vpcs {
		if slices.ContainsFunc(c.ec2.VPCs, func(described vpcState) bool { return described.ID == id }) {
			continue
		}
		for _, port := range v.ports {
			err = errors.Join(err, port.Unplug())
		}
		err = errors.Join(err, v.router.Close(), v.lan.Close())
		delete(c.vpcs, id)
	}
	return err
}

// nic returns a card with addresses in the VPC, whose way out is the router of a subnet.
func (v *vpc) nic(port *fabric.Port, in subnet, addresses ...netip.Addr) fabric.NIC {
	nic := fabric.NIC{Port: port, Name: "eth0", Routes: []fabric.Route{{To: v.addresses}, fabric.DefaultRoute(in.router())}}
	nic.Routes = append(nic.Routes, v.advertised(in)...)
	for _, address := range addresses {
		nic.Addresses = append(nic.Addresses, single(address))
	}
	return nic
}

// mapping ties a public address to a private one. The holder of the private one never sees the other.
type mapping struct {
	subnet          subnet
	private, public netip.Addr
}

func (c *Cloud) mappings() []mapping {
	var mappings []mapping
	for _, nic := range c.ec2.Interfaces {
		if nic.Instance != "" {
			mappings = append(mappings, mapping{c.ec2.subnet(nic.Subnet), nic.Address, nic.Public})
		}
	}
	for _, described := range slices.Concat(c.network, c.classic) {
		mappings = append(mappings, c.balancers[described.DNSName].nodes...)
	}
	return slices.DeleteFunc(mappings, func(m mapping) bool { return !m.public.IsValid() || !c.ec2.isPublic(m.subnet) })
}

func (c *Cloud) realiseRouters() (err error) {
	mappings := c.mappings()
	for id, v := range c.vpcs {
		held := map[netip.Addr]string{}
		var inbound, outbound, passing strings.Builder
		leave := func(source netip.Prefix, public netip.Addr) {
			held[public] = "outside"
			fmt.Fprintf(&outbound, "ip saddr %s snat to %s\n", source, public)
			fmt.Fprintf(&passing, "ip saddr %s accept\n", source)
		}
		for _, m := range mappings {
			if m.subnet.VPC == id {
				fmt.Fprintf(&inbound, "ip daddr %s dnat to %s\n", m.public, m.private)
				leave(single(m.private), m.public)
			}
		}
		for _, s := range c.ec2.Subnets {
			if s.VPC != id {
				continue
			}
			held[s.router()] = "inside"
			if public := c.ec2.natAddress(s); public.IsValid() {
				leave(s.Range, public)
			}
		}
		err = errors.Join(err, v.hold(held), v.setRules(fmt.Sprintf(routerRules, &inbound, &outbound, &passing)))
	}
	return err
}

// routerRules also cover a call from the VPC to one of its own public addresses, which arrives from the caller's.
const routerRules = `chain inbound {
type nat hook prerouting priority dstnat
%s}
chain outbound {
type nat hook postrouting priority srcnat
%s}
chain passing {
type filter hook forward priority filter; policy drop
ct state established,related accept
iifname "outside" ct status dnat accept
%s}
chain own {
type filter hook input priority filter
iifname != "lo" drop
}`

// hold gives the router addresses. It keeps old ones: none is reused, and Linux drops a link's routes with its last.
func (v *vpc) hold(addresses map[netip.Addr]string) (err error) {
	for address, link := range addresses {
		if !v.held[address] {
			v.held[address] = true
			err = errors.Join(err, v.router.IP("address", "add", single(address).String(), "dev", link))
		}
	}
	return err
}

func (v *vpc) setRules(rules string) error {
	if rules == v.rules {
		return nil
	}
	v.rules = rules
	return v.router.SetTable("ip vpc", rules)
}
