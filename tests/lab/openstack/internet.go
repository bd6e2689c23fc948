package openstack

import (
	"errors"
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// Addresses outside the cloud.
var (
	// OperatorAddress is where the calls of the test, and of all that it runs, come from.
	OperatorAddress = netip.MustParseAddr("198.51.100.7")
	// StrangerAddress is that of [Cloud.Stranger].
	StrangerAddress = netip.MustParseAddr("192.0.2.66")
	// SNATPool is where the calls of servers without a floating IP come from. As in clouds that share such a pool
	// between customers, no API mentions it, and it does not hold the routers' own addresses.
	SNATPool = netip.MustParsePrefix("100.64.0.0/24")
)

// internet joins the operator, a stranger and the cloud's external network.
type internet struct {
	fabric         *fabric.Fabric
	edge, stranger *fabric.Namespace
	offices        []*fabric.Switch
	uplinks        []*fabric.Port
}

func newInternet(f *fabric.Fabric) (*internet, error) {
	edge, edgeErr := f.NewRouter("internet")
	stranger, strangerErr := f.NewNamespace("stranger")
	if err := errors.Join(edgeErr, strangerErr); err != nil {
		return nil, err
	}
	i := &internet{fabric: f, edge: edge, stranger: stranger}
	return i, errors.Join(i.connect("operator", f.Operator, OperatorAddress), i.connect("stranger", stranger, StrangerAddress))
}

// connect puts a host on a /24 of its own, behind the edge.
func (i *internet) connect(name string, host *fabric.Namespace, address netip.Addr) error {
	office, err := i.fabric.NewSwitch(name)
	if err != nil {
		return err
	}
	const bits = 24
	gateway := netip.PrefixFrom(address, bits).Masked().Addr().Next()
	uplink := office.NewPort()
	i.offices, i.uplinks = append(i.offices, office), append(i.uplinks, uplink)
	return errors.Join(
		i.edge.Plug(fabric.NIC{Port: office.NewPort(), Name: name, Addresses: []netip.Prefix{netip.PrefixFrom(gateway, bits)}}),
		host.Plug(fabric.NIC{
			Port:      uplink,
			Name:      "internet",
			Addresses: []netip.Prefix{netip.PrefixFrom(address, bits)},
			Routes:    []fabric.Route{fabric.DefaultRoute(gateway)},
		}),
	)
}

// serve makes the edge the gateway of an external subnet.
func (i *internet) serve(external *fabric.Switch, gateway netip.Prefix) error {
	return i.edge.Plug(fabric.NIC{
		Port:      external.NewPort(),
		Name:      "cloud",
		Addresses: []netip.Prefix{gateway},
		Routes:    []fabric.Route{{To: SNATPool}},
	})
}

func (i *internet) close() (err error) {
	for n, office := range i.offices {
		err = errors.Join(err, i.uplinks[n].Unplug(), office.Close())
	}
	return errors.Join(err, i.edge.Close(), i.stranger.Close())
}
