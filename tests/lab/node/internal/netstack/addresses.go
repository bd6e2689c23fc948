package netstack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"net"
	"net/netip"
	"slices"

	"github.com/siderolabs/gen/xslices"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

// leases are the IPv4 addresses and routes that the machine started with. They stand for what DHCP hands out, so
// a config that turns DHCP off on a link loses them.
type leases struct {
	// platformRunsDHCP holds on a cloud, where the platform asks for DHCP whatever the config says.
	platformRunsDHCP bool
	links            []*lease
}

type lease struct {
	link    netlink.Link
	offered []netip.Prefix
	routes  []netlink.Route
	present []netip.Prefix
}

func currentLeases(spec machine.Spec) (*leases, error) {
	all := &leases{platformRunsDHCP: spec.Platform != machine.Metal}
	for _, name := range spec.PhysicalLinks {
		link, err := netlink.LinkByName(name)
		if err != nil {
			return nil, fmt.Errorf("physical link %s: %w", name, err)
		}
		addresses, addressErr := netlink.AddrList(link, netlink.FAMILY_V4)
		routes, routeErr := netlink.RouteList(link, netlink.FAMILY_V4)
		if err := errors.Join(addressErr, routeErr); err != nil {
			return nil, fmt.Errorf("physical link %s: %w", name, err)
		}
		offered := xslices.Map(addresses, prefixOf)
		all.links = append(all.links, &lease{link: link, offered: offered, routes: routes, present: offered})
	}
	return all, nil
}

// apply gives each physical link the addresses that a config asks for; no config means DHCP everywhere.
func (all *leases) apply(cfg config.Provider, known links) {
	for _, l := range all.links {
		wanted, dhcp := addressing(cfg, known, l.link.Attrs().Name)
		if dhcp || all.platformRunsDHCP {
			wanted = slices.Concat(l.offered, wanted)
		}
		if err := l.set(wanted); err != nil {
			log.Printf("configuring %s: %v", l.link.Attrs().Name, err)
		}
	}
}

// addressing returns a link's static addresses and whether it runs DHCP. As in Talos, merely mentioning a link in
// machine.network.interfaces ends DHCP on it, and any link document ends it on all links.
func addressing(cfg config.Provider, known links, name string) (static []netip.Prefix, dhcp bool) {
	if cfg == nil {
		return nil, true
	}
	byDefault := cfg.RunDefaultDHCPOperators()
	for _, device := range cfg.Machine().Network().Devices() {
		if !slices.Contains(known.of(device), name) {
			continue
		}
		byDefault, dhcp = false, dhcp || device.DHCP()
		for _, address := range device.Addresses() {
			if prefix, err := netip.ParsePrefix(address); err == nil {
				static = append(static, prefix)
			}
		}
	}
	for _, document := range cfg.NetworkCommonLinkConfigs() {
		if slices.Contains(known.named(document.Name()), name) {
			for _, address := range document.Addresses() {
				static = append(static, address.Address())
			}
		}
	}
	for _, document := range cfg.NetworkDHCPv4Configs() {
		dhcp = dhcp || slices.Contains(known.named(document.Name()), name)
	}
	return static, dhcp || byDefault
}

func (l *lease) set(wanted []netip.Prefix) error {
	if slices.Equal(wanted, l.present) {
		return nil
	}
	var err error
	for _, prefix := range l.present {
		if !slices.Contains(wanted, prefix) {
			err = errors.Join(err, netlink.AddrDel(l.link, kernelAddress(prefix)))
		}
	}
	for _, prefix := range wanted {
		err = errors.Join(err, netlink.AddrReplace(l.link, kernelAddress(prefix)))
	}
	if len(l.offered) > 0 && slices.Contains(wanted, l.offered[0]) {
		// The kernel dropped the routes with the address. Those through a gateway need the others first.
		for _, route := range slices.Backward(l.routes) {
			err = errors.Join(err, netlink.RouteReplace(&route))
		}
	}
	l.present = wanted
	return err
}

func kernelAddress(prefix netip.Prefix) *netlink.Addr {
	network := &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
	return &netlink.Addr{IPNet: network, Flags: unix.IFA_F_NODAD}
}

// Claim puts a shared address on its link and tells the neighbours.
func Claim(vip host.VIP) (release func() error, err error) {
	link, err := netlink.LinkByName(vip.Link)
	if err != nil {
		return nil, err
	}
	address := kernelAddress(hostPrefix(vip.Address))
	if err := netlink.AddrReplace(link, address); err != nil {
		return nil, err
	}
	if vip.Address.Is4() {
		if err := announce(link.Attrs(), vip.Address); err != nil {
			log.Printf("sending gratuitous ARP for %s: %v", vip.Address, err)
		}
	}
	return func() error { return netlink.AddrDel(link, address) }, nil
}

// announce broadcasts a gratuitous ARP request.
func announce(link *netlink.LinkAttrs, address netip.Addr) error {
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	ethernetIPv4Request := []byte{0, 1, 8, 0, 6, 4, 0, 1}
	packet := slices.Concat(ethernetIPv4Request, link.HardwareAddr, address.AsSlice(), make([]byte, 6), address.AsSlice())
	return unix.Sendto(socket, packet, 0, &unix.SockaddrLinklayer{
		Protocol: binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ARP)),
		Ifindex:  link.Index,
		Halen:    6,
		Addr:     [8]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff},
	})
}
