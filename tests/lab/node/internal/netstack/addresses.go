package netstack

import (
	"cmp"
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

// leases are the addresses and routes that the machine started with. Those of IPv4 stand for what DHCP hands out, so
// a config that turns DHCP off on a link loses them. Those of IPv6 stand for SLAAC or the platform's metadata, and stay.
type leases struct {
	// fromPlatform holds on OpenStack, whose network data counts whatever the config says.
	fromPlatform bool
	links        []*lease
}

type lease struct {
	link               netlink.Link
	ipv4, ipv6, dhcpv6 []netip.Prefix
	routes             []netlink.Route

	// What is in effect.
	present    []netip.Prefix
	configured []route
	mtu        int
}

func currentLeases(spec machine.Spec) (*leases, error) {
	all := &leases{fromPlatform: spec.Platform == machine.OpenStack}
	for _, name := range spec.PhysicalLinks {
		link, err := netlink.LinkByName(name)
		if err != nil {
			return nil, fmt.Errorf("physical link %s: %w", name, err)
		}
		addresses, addressErr := netlink.AddrList(link, netlink.FAMILY_ALL)
		routes, routeErr := netlink.RouteList(link, netlink.FAMILY_V4)
		if err := errors.Join(addressErr, routeErr); err != nil {
			return nil, fmt.Errorf("physical link %s: %w", name, err)
		}
		l := &lease{link: link, dhcpv6: xslices.Map(spec.DHCPv6[name], hostPrefix), routes: routes, mtu: link.Attrs().MTU}
		for _, prefix := range xslices.Map(addresses, prefixOf) {
			if prefix.Addr().Is4() {
				l.ipv4 = append(l.ipv4, prefix)
			} else if prefix.Addr().IsGlobalUnicast() {
				l.ipv6 = append(l.ipv6, prefix)
			}
		}
		l.present = slices.Concat(l.ipv4, l.ipv6)
		all.links = append(all.links, l)
	}
	return all, nil
}

// apply gives each physical link what a config asks for; no config means DHCP everywhere.
func (all *leases) apply(cfg config.Provider, known links) {
	for _, l := range all.links {
		name := l.link.Attrs().Name
		settings := settingsOf(cfg, known, name)
		var wanted []netip.Prefix
		if settings.dhcpv4 || all.fromPlatform {
			wanted = l.ipv4
		}
		wanted = slices.Concat(wanted, l.ipv6, settings.addresses)
		if settings.dhcpv6 {
			wanted = append(wanted, l.dhcpv6...)
		}
		if err := errors.Join(l.setMTU(settings.mtu), l.setAddresses(wanted), l.setRoutes(settings.routes)); err != nil {
			log.Printf("configuring %s: %v", name, err)
		}
	}
}

// setMTU takes zero for the link's own.
func (l *lease) setMTU(mtu int) error {
	if mtu = cmp.Or(mtu, l.link.Attrs().MTU); mtu == l.mtu {
		return nil
	}
	l.mtu = mtu
	return netlink.LinkSetMTU(l.link, mtu)
}

func (l *lease) setAddresses(wanted []netip.Prefix) error {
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
	if len(l.ipv4) > 0 && slices.Contains(wanted, l.ipv4[0]) {
		// The kernel dropped the routes with the address. Those through a gateway need the others first.
		for _, route := range slices.Backward(l.routes) {
			err = errors.Join(err, netlink.RouteReplace(&route))
		}
	}
	l.present = wanted
	return err
}

func kernelAddress(prefix netip.Prefix) *netlink.Addr {
	return &netlink.Addr{IPNet: kernelPrefix(prefix), Flags: unix.IFA_F_NODAD}
}

func kernelPrefix(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}

// Claim puts a shared address on its link. As in Talos, only IPv4 neighbours are told.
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
