package openstack

import (
	"context"
	"errors"
	"log"
	"net"
	"net/netip"
	"reflect"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// wiring is an inventory made real. Its maps are keyed by the ids of the cloud's objects.
type wiring struct {
	lab      *lab.Lab
	admin    *api.Client
	internet *internet
	log      *log.Logger

	switches map[string]*fabric.Switch
	sockets  map[string]*socket
	routers  map[string]*router
	servers  map[string]*server
	amphorae map[string]*amphora

	// vpn holds the tenant ranges that are routed from outside.
	vpn []netip.Prefix
	// faults are those that servers boot with, by name.
	faults map[string]machine.Faults
	// lastSNAT is the address of the pool that the newest router got.
	lastSNAT netip.Addr
}

// socket is a Neutron port.
type socket struct {
	*fabric.Port
	filter *fabric.Filter
}

// realise brings the wire in line with the inventory. It leaves out what refers to objects that are not in the
// inventory yet; the write that made those leads to another call.
func (w *wiring) realise(ctx context.Context, inv *inventory) error {
	return errors.Join(
		w.addSwitches(inv),
		w.syncSockets(inv),
		w.syncRouters(inv),
		w.syncServers(ctx, inv),
		w.syncAmphorae(inv),
		prune(w.switches, inv.networks, (*fabric.Switch).Close),
	)
}

// prune takes down what the cloud no longer has.
func prune[V any, T interface{ Key() string }](realised map[string]V, objects []T, remove func(V) error) (err error) {
	for id, value := range realised {
		if _, found := byID(objects, id); !found {
			delete(realised, id)
			err = errors.Join(err, remove(value))
		}
	}
	return err
}

func (w *wiring) addSwitches(inv *inventory) error {
	for _, network := range inv.networks {
		if w.switches[network.ID] != nil {
			continue
		}
		segment, err := w.lab.Fabric.NewSwitch(network.Name)
		if err != nil {
			return err
		}
		w.switches[network.ID] = segment
		for _, subnet := range inv.subnets {
			if network.External && subnet.NetworkID == network.ID {
				if err := w.internet.serve(segment, netip.PrefixFrom(subnet.Gateway, subnet.CIDR.Bits())); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (w *wiring) syncSockets(inv *inventory) error {
	err := prune(w.sockets, inv.ports, func(s *socket) error { return s.Unplug() })
	for _, port := range inv.ports {
		segment := w.switches[port.NetworkID]
		if segment == nil {
			continue
		}
		if w.sockets[port.ID] == nil {
			w.sockets[port.ID] = &socket{Port: segment.NewPort()}
		}
		if s, filter := w.sockets[port.ID], inv.filter(port); !reflect.DeepEqual(filter, s.filter) {
			s.filter = filter
			err = errors.Join(err, s.SetFilter(filter))
		}
	}
	return err
}

// card returns the card for a port, set up as Neutron's DHCP would leave it.
func (w *wiring) card(inv *inventory, port api.Port, name string) (fabric.NIC, bool) {
	network, found := byID(inv.networks, port.NetworkID)
	mac, err := net.ParseMAC(port.MAC)
	if !found || err != nil || w.sockets[port.ID] == nil {
		return fabric.NIC{}, false
	}
	nic := fabric.NIC{Port: w.sockets[port.ID].Port, Name: name, MAC: mac, MTU: network.MTU}
	for _, fixed := range port.FixedIPs {
		subnet, found := byID(inv.subnets, fixed.SubnetID)
		if !found {
			return fabric.NIC{}, false
		}
		nic.Addresses = append(nic.Addresses, netip.PrefixFrom(fixed.Address, subnet.CIDR.Bits()))
		if subnet.Gateway.IsValid() && subnet.Gateway != fixed.Address {
			nic.Routes = append(nic.Routes, fabric.DefaultRoute(subnet.Gateway))
		}
	}
	return nic, true
}

func (w *wiring) close() error {
	return errors.Join(w.realise(context.Background(), &inventory{}), w.internet.close())
}
