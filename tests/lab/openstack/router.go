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
	ns    *fabric.Namespace
	snat  netip.Addr
	cards map[string]fabric.NIC // by port

	// What has been applied.
	public []netip.Addr
	routed []netip.Prefix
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
			w.lastSNAT = w.lastSNAT.Next()
			w.routers[described.ID] = &router{ns: ns, snat: w.lastSNAT, cards: map[string]fabric.NIC{}}
		}
		r := w.routers[described.ID]
		err = errors.Join(err, w.plugRouter(inv, r, inv.portsOf(described.ID)), w.translate(inv, r, described), w.routeVPN(r))
	}
	return err
}

func (w *wiring) plugRouter(inv *inventory, r *router, ports []api.Port) error {
	err := prune(r.cards, ports, func(nic fabric.NIC) error { return nic.Port.Unplug() })
	for _, port := range ports {
		name := "qr-" + port.ID[:8]
		if port.DeviceOwner == "network:router_gateway" {
			name = gatewayLink
		}
		if nic, ok := w.card(inv, port, name); ok && r.cards[port.ID].Port == nil {
			r.cards[port.ID] = nic
			err = errors.Join(err, r.ns.Plug(nic))
		}
	}
	return err
}

// gateway returns the router's own address on the external network.
func (r *router) gateway() (netip.Addr, bool) {
	for _, nic := range r.cards {
		if nic.Name == gatewayLink {
			return nic.Addresses[0].Addr(), true
		}
	}
	return netip.Addr{}, false
}

// translate applies floating IPs and SNAT. A server that calls a floating IP of its own router is translated as well,
// so it arrives from outside like anyone else.
func (w *wiring) translate(inv *inventory, r *router, described api.Router) error {
	if _, connected := r.gateway(); !connected || described.Gateway == nil {
		r.public = nil
		return nil
	}
	const leaving = `iifname != "` + gatewayLink + `" `
	var inbound, outbound, moved strings.Builder
	snat := func(match string, to netip.Addr) {
		fmt.Fprintf(&outbound, "%s%s oifname %q snat to %s\n", leaving, match, gatewayLink, to)
		fmt.Fprintf(&outbound, "%s%s ct status dnat snat to %s\n", leaving, match, to)
	}
	public := []netip.Addr{r.snat}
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
		snat("", r.snat)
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
	gateway, connected := r.gateway()
	for _, nic := range r.cards {
		subnet := nic.Addresses[0].Masked()
		if connected && slices.Contains(w.vpn, subnet) && !slices.Contains(r.routed, subnet) {
			r.routed = append(r.routed, subnet)
			err = errors.Join(err, w.internet.edge.IP("route", "replace", subnet.String(), "via", gateway.String()))
		}
	}
	return err
}

func (r *router) close() (err error) {
	for _, nic := range r.cards {
		err = errors.Join(err, nic.Port.Unplug())
	}
	return errors.Join(err, r.ns.Close())
}
