package openstack

import (
	"errors"
	"net/netip"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// haproxyRetries is how often Octavia's HAProxy tries another member.
const haproxyRetries = 3

// amphora is a load balancer. It sits on the port that Octavia made for it, so its allow-lists are the security group
// rules that Octavia really wrote.
type amphora struct {
	ns        *fabric.Namespace
	port      *fabric.Port
	listeners map[string]*fabric.Balancer
}

func (w *wiring) syncAmphorae(inv *inventory) error {
	err := prune(w.amphorae, inv.balancers, (*amphora).close)
	for _, lb := range inv.balancers {
		if w.amphorae[lb.ID] == nil {
			err = errors.Join(err, w.bootAmphora(inv, lb))
		}
		if a := w.amphorae[lb.ID]; a != nil {
			err = errors.Join(err, a.configure(inv, lb))
		}
	}
	return err
}

func (w *wiring) bootAmphora(inv *inventory, lb api.LoadBalancer) error {
	portID := lb.PortID
	if amphorae := inv.parts[lb.ID].amphorae; len(amphorae) > 0 {
		portID = amphorae[0].PortID
	} else if lb.Provider != ovn {
		return nil
	}
	port, _ := byID(inv.ports, portID)
	nic, ok := w.card(inv, port, "eth1")
	if !ok {
		return nil
	}
	ns, err := w.lab.Fabric.NewNamespace(lb.Name)
	if err != nil {
		return err
	}
	if lb.Provider != ovn { // The VIP comes second, so that members see the amphora's own address.
		nic.Addresses = append(nic.Addresses, netip.PrefixFrom(lb.VIP, nic.Addresses[0].Bits()))
	}
	w.log.Printf("load balancer %s is at %v", lb.Name, nic.Addresses)
	w.amphorae[lb.ID] = &amphora{ns: ns, port: nic.Port, listeners: map[string]*fabric.Balancer{}}
	return ns.Plug(nic)
}

func (a *amphora) configure(inv *inventory, lb api.LoadBalancer) error {
	listeners := inv.parts[lb.ID].listeners
	if err := prune(a.listeners, listeners, (*fabric.Balancer).Close); err != nil {
		return err
	}
	for _, listener := range listeners {
		if a.listeners[listener.ID] == nil {
			balancer, err := fabric.NewBalancer(a.ns, netip.AddrPortFrom(lb.VIP, listener.Port))
			if err != nil {
				return err
			}
			a.listeners[listener.ID] = balancer
		}
		pool := listener.pool()
		if lb.Provider == ovn {
			pool = inv.asOVN(lb, pool)
		}
		a.listeners[listener.ID].Set(pool)
	}
	return nil
}

func (listener servedListener) pool() fabric.Pool {
	pool := fabric.Pool{
		Retries:        haproxyRetries,
		ConnectTimeout: time.Duration(listener.ConnectTimeout) * time.Millisecond,
		IdleTimeout:    time.Duration(min(listener.ClientTimeout, listener.MemberTimeout)) * time.Millisecond,
	}
	for _, member := range listener.members {
		pool.Members = append(pool.Members, netip.AddrPortFrom(member.Address, member.Port))
	}
	for _, monitor := range listener.monitors {
		pool.Check = fabric.HealthCheck{
			Interval:     time.Duration(monitor.Delay) * time.Second,
			Timeout:      time.Duration(monitor.Timeout) * time.Second,
			Rise:         monitor.Rise,
			Fall:         monitor.Fall,
			StartHealthy: true,
		}
		if monitor.Type == "HTTP" || monitor.Type == "HTTPS" {
			// Talos fails these: 6443 answers them with 401, and 50000 demands a client certificate.
			pool.Members = nil
		}
	}
	return pool
}

func (a *amphora) close() (err error) {
	for _, listener := range a.listeners {
		err = errors.Join(err, listener.Close())
	}
	return errors.Join(err, a.port.Unplug(), a.ns.Close())
}
