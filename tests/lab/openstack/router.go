package openstack

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

const gatewayLink = "gateway"

// router is a Neutron router.
type router struct {
	ns       *fabric.Namespace
	metadata *metadataProxy
	// pooled is its address from [SNATPool], in a cloud that has one.
	pooled netip.Addr
	cards  map[string]fabric.NIC // by port

	// What has been applied.
	public []netip.Addr
	routed []netip.Prefix
	extra  []api.Route
	rules  string
}

func (w *wiring) syncRouters(inv *inventory) error {
	err := prune(w.routers, inv.routers, (*router).close)
	for _, described := range inv.routers {
		if w.routers[described.ID] == nil {
			ns, err := w.lab.Fabric.NewRouter(described.Name)
			if err != nil {
				return err
			}
			metadata, err := startMetadataProxy(ns)
			if err != nil {
				return err
			}
			w.routers[described.ID] = &router{ns: ns, metadata: metadata, pooled: w.outside.nextSNAT(), cards: map[string]fabric.NIC{}}
		}
		r := w.routers[described.ID]
		r.metadata.learn(inv, inv.portsOf(described.ID))
		err = errors.Join(err, w.plugRouter(inv, r, inv.portsOf(described.ID)), w.translate(inv, r, described),
			r.setRoutes(described.Routes), w.routeVPN(r))
	}
	return err
}

func (w *wiring) plugRouter(inv *inventory, r *router, ports []api.Port) error {
	err := prune(r.cards, ports, func(nic fabric.NIC) error { return nic.Port.Unplug() })
	for _, port := range ports {
		nic, ok := w.card(inv, port, "qr-"+port.ID[:8])
		if port.DeviceOwner == "network:router_gateway" {
			nic = asGateway(nic)
		} else {
			nic.Routes = nil
		}
		// Neutron puts a network's further IPv6 subnets on the port that has the first.
		if plugged := r.cards[port.ID]; ok && !slices.Equal(plugged.Addresses, nic.Addresses) {
			r.cards[port.ID] = nic
			err = errors.Join(err, nic.Port.Unplug(), r.ns.Plug(nic))
		}
	}
	return err
}

// asGateway keeps a router from answering for an IPv6 subnet's first address, as Linux does for every prefix that it
// forwards on. That address is the external network's gateway, by Neutron's default.
func asGateway(nic fabric.NIC) fabric.NIC {
	nic.Name = gatewayLink
	for i, own := range nic.Addresses {
		if own.Addr().Is6() {
			nic.Addresses[i] = netip.PrefixFrom(own.Addr(), own.Addr().BitLen())
			nic.Routes = slices.Insert(nic.Routes, 0, fabric.Route{To: own.Masked()})
		}
	}
	return nic
}

// gateway returns the router's own address on the external network, of one family.
func (r *router) gateway(ipv4 bool) (netip.Addr, bool) {
	for _, nic := range r.cards {
		for _, address := range nic.Addresses {
			if nic.Name == gatewayLink && address.Addr().Is4() == ipv4 {
				return address.Addr(), true
			}
		}
	}
	return netip.Addr{}, false
}

// setRoutes applies the router's extra routes. One whose next hop is on no card yet waits for the next call.
func (r *router) setRoutes(wanted []api.Route) (err error) {
	var applied []api.Route
	for _, route := range r.extra {
		if !slices.Contains(wanted, route) && r.reaches(route.Via) {
			err = errors.Join(err, r.ns.IP("route", "delete", route.To.String(), "via", route.Via.String()))
		}
	}
	for _, route := range wanted {
		if !r.reaches(route.Via) {
			continue
		}
		applied = append(applied, route)
		if !slices.Contains(r.extra, route) {
			err = errors.Join(err, r.ns.IP("route", "replace", route.To.String(), "via", route.Via.String()))
		}
	}
	r.extra = applied
	return err
}

func (r *router) reaches(neighbour netip.Addr) bool {
	for _, nic := range r.cards {
		if slices.ContainsFunc(nic.Addresses, func(own netip.Prefix) bool { return own.Contains(neighbour) }) {
			return true
		}
	}
	return false
}

// translate applies floating IPs and SNAT, which Neutron has only for IPv4. A server that calls a floating IP of its own
// router is translated as well, so it arrives from outside like anyone else.
func (w *wiring) translate(inv *inventory, r *router, described api.Router) error {
	own, connected := r.gateway(true)
	if !connected || described.Gateway == nil {
		r.public = nil
		return nil
	}
	const leaving = `iifname != "` + gatewayLink + `" `
	var inbound, outbound, moved strings.Builder
	snat := func(match string, to netip.Addr) {
		fmt.Fprintf(&outbound, "%s%s oifname %q snat to %s\n", leaving, match, gatewayLink, to)
		fmt.Fprintf(&outbound, "%s%s ct status dnat snat to %s\n", leaving, match, to)
	}
	var public []netip.Addr
	if r.pooled.IsValid() {
		own, public = r.pooled, append(public, r.pooled)
	}
	for _, floating := range inv.floatingIPs {
		if _, attached := byID(inv.ports, floating.PortID); attached && floating.RouterID == described.ID {
			public = append(public, floating.Address)
			fmt.Fprintf(&inbound, "ip daddr %s dnat to %s\n", floating.Address, floating.Fixed)
			snat("ip saddr "+floating.Fixed.String(), floating.Address)
			// Connections do not survive a move.
			fmt.Fprintf(&moved, "ct original ip daddr %s ct reply ip saddr != %s drop\n", floating.Address, floating.Fixed)
		}
	}
	if described.Gateway.SNAT {
		snat("", own)
	}
	rules := fmt.Sprintf(`
chain inbound {
type nat hook prerouting priority -100
%s}
chain outbound {
type nat hook postrouting priority 100
%s}
chain moved {
type filter hook forward priority 0
%s}`, &inbound, &outbound, &moved)
	if rules != r.rules {
		w.log.Printf("router %s translates:\n%s", described.Name, &inbound)
		r.rules = rules
		if err := r.ns.SetTable("ip nat", rules); err != nil {
			return err
		}
	}
	return r.claim(public)
}

// claim makes the router answer for exactly these addresses on the external network.
func (r *router) claim(public []netip.Addr) (err error) {
	for _, address := range r.public {
		if !slices.Contains(public, address) {
			err = errors.Join(err, r.ns.IP("address", "delete", address.String()+"/32", "dev", gatewayLink))
		}
	}
	for _, address := range public {
		if !slices.Contains(r.public, address) {
			err = errors.Join(err, r.ns.IP("address", "add", address.String()+"/32", "dev", gatewayLink))
		}
	}
	r.public = public
	return err
}

func (w *wiring) routeVPN(r *router) (err error) {
	for _, nic := range r.cards {
		for _, address := range nic.Addresses {
			subnet := address.Masked()
			gateway, connected := r.gateway(subnet.Addr().Is4())
			if connected && slices.Contains(w.outside.vpn, subnet) && !slices.Contains(r.routed, subnet) {
				r.routed = append(r.routed, subnet)
				err = errors.Join(err, w.outside.edge.IP("route", "replace", subnet.String(), "via", gateway.String()))
			}
		}
	}
	return err
}

func (r *router) close() (err error) {
	for _, nic := range r.cards {
		err = errors.Join(err, nic.Port.Unplug())
	}
	return errors.Join(err, r.metadata.server.Close(), r.ns.Close())
}
