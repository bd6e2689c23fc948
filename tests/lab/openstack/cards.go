package openstack

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// routeMetric is Talos's for what DHCP and the network data give it. It doubles it for IPv6's default route.
const routeMetric = 1024

// assignment is an address of a port, with its subnet.
type assignment struct {
	api.Subnet
	address netip.Addr
}

func (a assignment) prefix() netip.Prefix { return netip.PrefixFrom(a.address, a.CIDR.Bits()) }

// leased reports whether Nova's network data leaves the address to DHCP, instead of spelling it out.
func (a assignment) leased() bool { return a.DHCP && a.IPv6Mode == "" }

// bareCard returns a port's card without settings, and the port's addresses with those of IPv4 first.
func (w *wiring) bareCard(inv *inventory, port api.Port, name string) (fabric.NIC, []assignment, bool) {
	network, found := byID(inv.networks, port.NetworkID)
	mac, err := net.ParseMAC(port.MAC)
	if !found || err != nil || w.sockets[port.ID] == nil {
		return fabric.NIC{}, nil, false
	}
	var assigned []assignment
	for _, fixed := range port.FixedIPs {
		subnet, found := byID(inv.subnets, fixed.SubnetID)
		if !found {
			return fabric.NIC{}, nil, false
		}
		assigned = append(assigned, assignment{subnet, fixed.Address})
	}
	slices.SortStableFunc(assigned, func(a, b assignment) int { return a.address.BitLen() - b.address.BitLen() })
	return fabric.NIC{Port: w.sockets[port.ID].Port, Name: name, MAC: mac, MTU: network.MTU}, assigned, true
}

// card returns the card of a router or an amphora, which has every address of its port.
func (w *wiring) card(inv *inventory, port api.Port, name string) (fabric.NIC, bool) {
	nic, assigned, ok := w.bareCard(inv, port, name)
	for _, a := range assigned {
		nic.Addresses = append(nic.Addresses, a.prefix())
		if a.Gateway.IsValid() && a.Gateway != a.address {
			nic.Routes = append(nic.Routes, fabric.DefaultRoute(a.Gateway))
		}
	}
	return nic, ok
}

// serverCards returns a server's cards as Nova's network data and Neutron's DHCP leave them in Talos, or none if the
// inventory is behind. Without a config drive, the metadata can be reached only from an address that DHCP gave.
func (w *wiring) serverCards(inv *inventory, server api.Server) (nics []fabric.NIC, findsMetadata bool) {
	ports := inv.portsOf(server.ID)
	if len(ports) < len(server.MACs) {
		return nil, false
	}
	slices.SortStableFunc(ports, func(a, b api.Port) int { return slices.Index(server.MACs, a.MAC) - slices.Index(server.MACs, b.MAC) })
	findsMetadata = server.ConfigDrive != ""
	var offers []offeredRoute
	for i, port := range ports {
		nic, assigned, ok := w.bareCard(inv, port, fmt.Sprintf("eth%d", i))
		if !ok {
			return nil, false
		}
		// Nova tells of a port's first address in each family, and no others.
		for _, a := range slices.CompactFunc(assigned, func(a, b assignment) bool { return a.address.Is4() == b.address.Is4() }) {
			if a.leased() && a.address.Is6() {
				// DHCPv6 gives neither a prefix nor a route, and no router advertises them on such a subnet.
				nic.Addresses = append(nic.Addresses, netip.PrefixFrom(a.address, a.address.BitLen()))
				continue
			}
			findsMetadata = findsMetadata || a.leased()
			nic.Addresses = append(nic.Addresses, a.prefix())
			for _, route := range inv.routesOf(a) {
				offers = append(offers, offeredRoute{Route: route, card: i, leased: a.leased()})
			}
		}
		nics = append(nics, nic)
	}
	if !findsMetadata {
		for i := range nics {
			nics[i].Addresses = nil
		}
		return nics, false
	}
	for _, offer := range installed(offers) {
		nics[offer.card].Routes = append(nics[offer.card].Routes, offer.Route)
	}
	return nics, true
}

// routesOf returns the routes that come with an address. Talos cannot add one whose gateway is off the subnet.
func (inv *inventory) routesOf(a assignment) []fabric.Route {
	var routes []fabric.Route
	add := func(to netip.Prefix, via netip.Addr) {
		route := fabric.Route{To: to, Metric: routeMetric}
		if to.Bits() == 0 && to.Addr().Is6() {
			route.Metric *= 2
		}
		if a.CIDR.Contains(via) {
			route.Via = via
		}
		if route.Via.IsValid() || via.IsUnspecified() {
			routes = append(routes, route)
		}
	}
	for _, route := range a.Routes {
		add(route.To, route.Via)
	}
	if a.Gateway.IsValid() {
		add(fabric.DefaultRoute(a.Gateway).To, a.Gateway)
	}
	// Neutron's DHCP also says that the network's other subnets are on the link. It knows only its own region's.
	for _, other := range inv.subnets {
		if a.leased() && other.NetworkID == a.NetworkID && other.ID != a.ID && other.CIDR.Addr().Is4() {
			add(other.CIDR, netip.IPv4Unspecified())
		}
	}
	return routes
}

type offeredRoute struct {
	fabric.Route
	card   int
	leased bool
}

// installed keeps, of routes with the same destination and metric, the one that Talos adds first: the kernel refuses
// the others. Network data comes before any lease, and then the order is that of the routes' ids.
func installed(offers []offeredRoute) []offeredRoute {
	order := func(offer offeredRoute) string {
		if offer.To.Addr().Is6() {
			return fmt.Sprint(offer.card, offer.Via)
		}
		return fmt.Sprint(offer.leased, offer.Via)
	}
	slices.SortStableFunc(offers, func(a, b offeredRoute) int { return cmp.Or(a.To.Compare(b.To), cmp.Compare(order(a), order(b))) })
	return slices.CompactFunc(offers, func(a, b offeredRoute) bool { return a.To == b.To })
}
