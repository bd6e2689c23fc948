package aws

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// balancer is one host with an address in each of the load balancer's subnets.
type balancer struct {
	guarded
	host      *fabric.Namespace
	nodes     []mapping
	listeners map[uint16]*fabric.Balancer
}

// Healthy returns the targets of a listener that pass their health check. moto itself calls every target healthy.
func (c *Cloud) Healthy(dnsName string, port uint16) []netip.AddrPort {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.balancers[dnsName]; b != nil && b.listeners[port] != nil {
		return b.listeners[port].Healthy()
	}
	return nil
}

func (c *Cloud) realiseBalancers() (err error) {
	all := slices.Concat(c.network, c.classic)
	for name, b := range c.balancers {
		if !slices.ContainsFunc(all, func(described LoadBalancer) bool { return described.DNSName == name }) {
			c.lab.Fabric.DNS.Set(name)
			err = errors.Join(err, c.setListeners(b, LoadBalancer{}), b.port.Unplug(), b.host.Close())
			delete(c.balancers, name)
		}
	}
	for _, described := range all {
		if c.balancers[described.DNSName] == nil {
			if err := c.addBalancer(described); err != nil {
				return fmt.Errorf("%s: %w", described.Name, err)
			}
		}
		b := c.balancers[described.DNSName]
		b.groups = described.Groups
		err = errors.Join(err, c.setListeners(b, described))
	}
	return err
}

func (c *Cloud) addBalancer(described LoadBalancer) error {
	v := c.vpcs[described.VPC]
	if v == nil {
		return errors.New("the lab runs nothing in the default VPC")
	}
	host, err := c.lab.Fabric.NewNamespace(described.Name)
	if err != nil {
		return err
	}
	b := &balancer{guarded: guarded{port: v.lan.NewPort()}, host: host, listeners: map[uint16]*fabric.Balancer{}}
	var published []netip.Addr
	for _, id := range described.Subnets {
		node := mapping{subnet: c.ec2.subnet(id)}
		node.private = c.freeAddress(node.subnet)
		if described.Internal {
			published = append(published, node.private)
		} else {
			c.lastPublic = c.lastPublic.Next()
			node.public, published = c.lastPublic, append(published, c.lastPublic)
		}
		b.nodes, b.addresses = append(b.nodes, node), append(b.addresses, node.private)
		if described.DualStack {
			ipv6 := node.subnet.ipv6Beside(node.private)
			b.addresses, published = append(b.addresses, ipv6), append(published, ipv6)
		}
	}
	c.balancers[described.DNSName] = b
	c.lab.Fabric.DNS.Set(described.DNSName, published...)
	return host.Plug(v.nic(b.port, b.nodes[0].subnet, b.addresses...))
}

// freeAddress counts down from the top of a subnet, as moto does not know of these addresses and counts up.
func (c *Cloud) freeAddress(s subnet) netip.Addr {
	last := s.Range.Addr().As4()
	for bit := s.Range.Bits(); bit < 32; bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	address := netip.AddrFrom4(last).Prev()
	for _, b := range c.balancers {
		for _, node := range b.nodes {
			if node.subnet == s && !address.Less(node.private) {
				address = node.private.Prev()
			}
		}
	}
	return address
}

func (c *Cloud) setListeners(b *balancer, described LoadBalancer) (err error) {
	for port, listener := range b.listeners {
		if !slices.ContainsFunc(described.Listeners, func(l Listener) bool { return l.Port == port }) {
			err = errors.Join(err, listener.Close())
			delete(b.listeners, port)
		}
	}
	for _, listener := range described.Listeners {
		if b.listeners[listener.Port] == nil {
			made, err := fabric.NewBalancer(b.host, netip.AddrPortFrom(netip.IPv4Unspecified(), listener.Port))
			if err != nil {
				return err
			}
			b.listeners[listener.Port] = made
		}
		b.listeners[listener.Port].Set(c.poolOf(b, described, listener))
	}
	return err
}

func (c *Cloud) poolOf(b *balancer, described LoadBalancer, listener Listener) fabric.Pool {
	pool := fabric.Pool{Check: listener.Check, FailOpen: !described.Classic, IdleTimeout: listener.IdleTimeout}
	for _, target := range listener.Targets {
		nic := find(c.ec2.Interfaces, func(nic Interface) bool {
			return nic.VPC == described.VPC && (nic.Instance == target.ID || nic.Address.String() == target.ID)
		})
		zone := c.ec2.subnet(nic.Subnet).Zone
		if slices.ContainsFunc(b.nodes, func(node mapping) bool { return node.subnet.Zone == zone }) {
			pool.Members = append(pool.Members, netip.AddrPortFrom(nic.Address, target.Port))
		}
	}
	if listener.KeepsClientAddress {
		// The target sees its own address as the source, and answers itself instead of the load balancer.
		pool.Blackhole = func(client netip.Addr, member netip.AddrPort) bool { return client.Unmap() == member.Addr() }
	}
	return pool
}
