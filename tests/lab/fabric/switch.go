package fabric

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
)

// Switch is one layer 2 network. It has a namespace to itself.
type Switch struct {
	ns *Namespace
}

// NewSwitch makes a network with nothing plugged in.
func (f *Fabric) NewSwitch(name string) (*Switch, error) {
	ns, err := f.NewNamespace(name)
	if err != nil {
		return nil, err
	}
	return &Switch{ns: ns}, errors.Join(
		ns.optionalSysctl("net/bridge/bridge-nf-call-iptables", "0"),
		ns.optionalSysctl("net/bridge/bridge-nf-call-ip6tables", "0"),
		ns.IP("link", "add", "switch", "up", "type", "bridge", "mcast_snooping", "0"),
	)
}

// Close removes the network.
func (s *Switch) Close() error { return s.ns.Close() }

// Port is a socket of a switch. It keeps its filter whatever is plugged into it.
type Port struct {
	ns   *Namespace
	link string
	mac  net.HardwareAddr

	mu    sync.Mutex
	rules string
	// host and card say what is plugged in.
	host *Namespace
	card string
}

// NewPort adds an empty, unfiltered port.
func (s *Switch) NewPort() *Port {
	id := s.ns.fabric.serial.Add(1)
	return &Port{
		ns:   s.ns,
		link: fmt.Sprintf("port%d", id),
		mac:  net.HardwareAddr{0x52, 0x54, 0, byte(id >> 16), byte(id >> 8), byte(id)},
	}
}

// MAC is the address of a card in this port, unless the card brings its own.
func (p *Port) MAC() net.HardwareAddr { return p.mac }

// SetConnected stops or resumes all traffic through the port. The card in it notices nothing.
func (p *Port) SetConnected(connected bool) error {
	if connected {
		return p.ns.IP("link", "set", p.link, "master", "switch")
	}
	return p.ns.IP("link", "set", p.link, "nomaster")
}

// Unplug removes the card that is in the port, if any. Call it before closing the card's host.
func (p *Port) Unplug() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.host == nil {
		return nil
	}
	host := p.host
	p.host = nil
	if err := p.ns.IP("link", "delete", p.link); err != nil || p.rules == "" {
		return err
	}
	return host.SetTable("inet "+p.link, "")
}

func (p *Port) accept(host *Namespace, card string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.host, p.card = host, card
	if p.rules == "" {
		return nil
	}
	return p.applyRules()
}

// NIC is a network card, and the settings that DHCP would give it.
type NIC struct {
	Port *Port
	// Name is the link's name in its host, such as eth0.
	Name string
	// MAC defaults to the port's.
	MAC net.HardwareAddr
	// MTU defaults to 1500.
	MTU       int
	Addresses []netip.Prefix
	Routes    []Route
	// DHCPv6 holds addresses that a machine gets only if it asks.
	DHCPv6 []netip.Addr
}

// Route sends traffic through a gateway, or straight onto the link if Via is zero.
type Route struct {
	To  netip.Prefix
	Via netip.Addr
	// Metric is zero for the kernel's default.
	Metric int
}

// DefaultRoute sends everything of the gateway's family through it.
func DefaultRoute(gateway netip.Addr) Route {
	return Route{To: netip.PrefixFrom(gateway, 0).Masked(), Via: gateway}
}

// Plug gives the host a card, and connects it.
func (n *Namespace) Plug(nic NIC) error {
	if nic.MAC == nil {
		nic.MAC = nic.Port.mac
	}
	if nic.MTU == 0 {
		nic.MTU = 1500
	}
	mtu := strconv.Itoa(nic.MTU)
	err := nic.Port.ns.IP("link", "add", nic.Port.link, "up", "mtu", mtu, "master", "switch", "type", "veth",
		"peer", "name", nic.Name, "address", nic.MAC.String(), "mtu", mtu, "netns", n.Path())
	if err != nil {
		return err
	}
	if err := nic.Port.accept(n, nic.Name); err != nil {
		return err
	}
	var script strings.Builder
	for _, address := range nic.Addresses {
		usableAtOnce := ""
		if address.Addr().Is6() {
			usableAtOnce = "nodad"
		}
		fmt.Fprintf(&script, "address add %s dev %s %s\n", address, nic.Name, usableAtOnce)
	}
	fmt.Fprintf(&script, "link set %s up\n", nic.Name)
	for _, route := range nic.Routes {
		via := ""
		if route.Via.IsValid() {
			via = "via " + route.Via.String()
		}
		fmt.Fprintf(&script, "route append %s %s dev %s metric %d\n", route.To, via, nic.Name, route.Metric)
	}
	// Announcing itself lets a new card take over an address that its neighbours remember with another MAC.
	if err := n.Sysctl("net/ipv4/conf/"+nic.Name+"/arp_notify", "1"); err != nil {
		return err
	}
	return n.run(script.String(), "ip", "-batch", "-")
}
