package openstack

import (
	"context"
	"errors"
	"log"
	"net/netip"
	"reflect"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// wiring is one region's inventory made real. Its maps are keyed by the ids of the cloud's objects.
type wiring struct {
	lab     *lab.Lab
	admin   *api.Client
	outside *outside
	log     *log.Logger

	switches map[string]*fabric.Switch
	sockets  map[string]*socket
	routers  map[string]*router
	servers  map[string]*server
	amphorae map[string]*amphora
}

func newWiring(l *lab.Lab, admin *api.Client, outside *outside, events *log.Logger) *wiring {
	return &wiring{
		lab: l, admin: admin, outside: outside, log: events,
		switches: map[string]*fabric.Switch{}, sockets: map[string]*socket{}, routers: map[string]*router{},
		servers: map[string]*server{}, amphorae: map[string]*amphora{},
	}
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
		prune(w.switches, inv.networks, w.outside.release),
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
		segment, err := w.outside.segment(network)
		if err != nil {
			return err
		}
		w.switches[network.ID] = segment
		if !network.External {
			continue
		}
		var gateways []netip.Prefix
		for _, subnet := range inv.subnets {
			if subnet.NetworkID == network.ID {
				gateways = append(gateways, netip.PrefixFrom(subnet.Gateway, subnet.CIDR.Bits()))
			}
		}
		if err := w.outside.serve(segment, "cloud-"+network.ID[:8], gateways); err != nil {
			return err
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

func (w *wiring) close() error { return w.realise(context.Background(), &inventory{}) }
