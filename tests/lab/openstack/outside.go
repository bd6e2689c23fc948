package openstack

import (
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/discovery"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
)

// Addresses outside the cloud. Those of IPv6 exist only beside a cloud of two regions.
var (
	// OperatorAddress and OperatorAddress6 are where the calls of the test, and of all that it runs, come from.
	OperatorAddress  = netip.MustParseAddr("198.51.100.7")
	OperatorAddress6 = netip.MustParseAddr("2001:db8:100::7")
	// StrangerAddress and StrangerAddress6 are those of [Cloud.Stranger].
	StrangerAddress  = netip.MustParseAddr("192.0.2.66")
	StrangerAddress6 = netip.MustParseAddr("2001:db8:bad::66")
	// SNATPool is where the calls of servers without a floating IP come from, in a cloud of one region. As in clouds
	// that share such a pool between customers, no API mentions it, and it does not hold the routers' own addresses.
	SNATPool = netip.MustParsePrefix("100.64.0.0/24")

	discoveryAddresses = []netip.Addr{netip.MustParseAddr("198.19.0.1"), netip.MustParseAddr("2001:db8:d15c::1")}
)

// outside is what belongs to no one region: the internet, which joins the operator, a stranger and the external
// networks; the wires of provider networks; and the test's wishes.
type outside struct {
	fabric         *fabric.Fabric
	edge, stranger *fabric.Namespace
	offices        []*fabric.Switch
	uplinks        []*fabric.Port
	discovery      io.Closer
	wires          map[string]*fabric.Switch

	// lastSNAT is the address of the pool that the newest router got. It is invalid where there is no pool.
	lastSNAT netip.Addr
	// vpn holds the tenant ranges that are routed from outside.
	vpn []netip.Prefix
	// faults are those that servers boot with, by name.
	faults map[string]machine.Faults
	delays Delays
}

func newOutside(f *fabric.Fabric, regional bool) (*outside, error) {
	edge, edgeErr := f.NewRouter("internet")
	stranger, strangerErr := f.NewNamespace("stranger")
	if err := errors.Join(edgeErr, strangerErr); err != nil {
		return nil, err
	}
	o := &outside{fabric: f, edge: edge, stranger: stranger, wires: map[string]*fabric.Switch{}, faults: map[string]machine.Faults{}}
	if !regional {
		o.lastSNAT = SNATPool.Addr()
		return o, errors.Join(
			o.connect("operator", f.Operator, OperatorAddress),
			o.connect("stranger", stranger, StrangerAddress),
			o.routeRegistries(),
		)
	}
	return o, errors.Join(
		o.connect("operator", f.Operator, OperatorAddress, OperatorAddress6),
		o.connect("stranger", stranger, StrangerAddress, StrangerAddress6),
		o.routeRegistries(),
		o.serveDiscovery(),
	)
}

// routeRegistries leads to the images of real Talos, which the operator's host serves.
func (o *outside) routeRegistries() error {
	return o.edge.IP("route", "add", talos.RegistryAddress.String(), "via", OperatorAddress.String())
}

// connect puts a host on a /24 and a /64 of its own, behind the edge.
func (o *outside) connect(name string, host *fabric.Namespace, addresses ...netip.Addr) error {
	office, err := o.fabric.NewSwitch(name)
	if err != nil {
		return err
	}
	router, uplink := fabric.NIC{Port: office.NewPort(), Name: name}, fabric.NIC{Port: office.NewPort(), Name: "internet"}
	o.offices, o.uplinks = append(o.offices, office), append(o.uplinks, uplink.Port)
	for _, address := range addresses {
		bits := 24
		if address.Is6() {
			bits = 64
		}
		gateway := netip.PrefixFrom(address, bits).Masked().Addr().Next()
		router.Addresses = append(router.Addresses, netip.PrefixFrom(gateway, bits))
		uplink.Addresses = append(uplink.Addresses, netip.PrefixFrom(address, bits))
		uplink.Routes = append(uplink.Routes, fabric.DefaultRoute(gateway))
	}
	return errors.Join(o.edge.Plug(router), host.Plug(uplink))
}

func (o *outside) serveDiscovery() error {
	for _, address := range discoveryAddresses {
		if err := o.edge.IP("address", "add", address.String(), "dev", "lo"); err != nil {
			return err
		}
	}
	listener, err := o.edge.Listen(netip.AddrPortFrom(netip.IPv6Unspecified(), discovery.Port))
	if err != nil {
		return err
	}
	o.discovery = discovery.Serve(listener)
	o.fabric.DNS.Set(discovery.Host, discoveryAddresses...)
	return nil
}

// serve makes the edge the gateway of an external network's subnets.
func (o *outside) serve(external *fabric.Switch, link string, gateways []netip.Prefix) error {
	nic := fabric.NIC{Port: external.NewPort(), Name: link, Addresses: gateways}
	if o.lastSNAT.IsValid() {
		nic.Routes = []fabric.Route{{To: SNATPool}}
	}
	return o.edge.Plug(nic)
}

func (o *outside) nextSNAT() netip.Addr {
	o.lastSNAT = o.lastSNAT.Next()
	return o.lastSNAT
}

// segment returns a network's switch. Networks on one physical network share theirs, whatever their region.
func (o *outside) segment(network api.Network) (*fabric.Switch, error) {
	if shared := o.wires[network.Wire]; shared != nil {
		return shared, nil
	}
	segment, err := o.fabric.NewSwitch(network.Name)
	if err == nil && network.Wire != "" {
		o.wires[network.Wire] = segment
	}
	return segment, err
}

// release undoes [outside.segment]. A wire outlasts the networks on it.
func (o *outside) release(segment *fabric.Switch) error {
	if slices.Contains(slices.Collect(maps.Values(o.wires)), segment) {
		return nil
	}
	return segment.Close()
}

func (o *outside) close() (err error) {
	if o.discovery != nil {
		o.fabric.DNS.Set(discovery.Host)
		err = o.discovery.Close()
	}
	for n, office := range o.offices {
		err = errors.Join(err, o.uplinks[n].Unplug(), office.Close())
	}
	for _, wire := range o.wires {
		err = errors.Join(err, wire.Close())
	}
	return errors.Join(err, o.edge.Close(), o.stranger.Close())
}
