package openstack

import (
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// UserDataURL is where a server finds its user data. The address exists only in the namespaces of the lab's routers.
const UserDataURL = "http://" + metadataAddress + "/openstack/latest/user_data"

const metadataAddress = "169.254.169.254"

// metadataProxy knows a server by the address that it calls from, as Neutron's does.
type metadataProxy struct {
	server   http.Server
	userData atomic.Pointer[map[netip.Addr][]byte]
}

func startMetadataProxy(ns *fabric.Namespace) (*metadataProxy, error) {
	if err := ns.IP("address", "add", metadataAddress+"/32", "dev", "lo"); err != nil {
		return nil, err
	}
	listener, err := ns.Listen(netip.MustParseAddrPort(metadataAddress + ":80"))
	if err != nil {
		return nil, err
	}
	p := &metadataProxy{}
	p.userData.Store(&map[netip.Addr][]byte{})
	p.server.Handler, p.server.ReadHeaderTimeout = p, time.Minute
	go p.server.Serve(listener) //nolint:errcheck // It ends with its router.
	return p, nil
}

func (p *metadataProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	caller, _ := netip.ParseAddrPort(r.RemoteAddr) // An invalid one is nobody's.
	if data, known := (*p.userData.Load())[caller.Addr()]; known && "http://"+r.Host+r.URL.Path == UserDataURL {
		_, _ = w.Write(data) // The caller may be gone.
	} else {
		http.NotFound(w, r)
	}
}

// learn takes in the servers on the networks of a router's ports.
func (p *metadataProxy) learn(inv *inventory, own []api.Port) {
	userData := map[netip.Addr][]byte{}
	for _, server := range inv.servers {
		for _, port := range inv.portsOf(server.ID) {
			if slices.ContainsFunc(own, func(o api.Port) bool { return o.NetworkID == port.NetworkID }) {
				for _, fixed := range port.FixedIPs {
					userData[fixed.Address] = server.UserData
				}
			}
		}
	}
	p.userData.Store(&userData)
}
