package openstack

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// ovn is the provider whose load balancers are rules in the network, and ovnPortPrefix starts the names of their ports.
const ovn, ovnPortPrefix = "ovn", "ovn-lb-vip-"

// asOVN makes a proxy act as those rules do. They try no second member, and they keep the client's address, so that the
// member's security groups judge the client.
func (inv *inventory) asOVN(lb api.LoadBalancer, pool fabric.Pool) fabric.Pool {
	vip, _ := byID(inv.ports, lb.PortID)
	filters := map[netip.Addr]*fabric.Filter{}
	for _, port := range inv.ports {
		if port.NetworkID == vip.NetworkID {
			for _, fixed := range port.FixedIPs {
				filters[fixed.Address] = inv.filter(port)
			}
		}
	}
	pool.Retries, pool.IdleTimeout = 0, 0
	pool.Blackhole = func(client netip.Addr, member netip.AddrPort) bool {
		filter := filters[member.Addr()]
		return filter != nil && !slices.ContainsFunc(filter.Ingress, func(rule fabric.Rule) bool {
			onPort := rule.ToPort == 0 || rule.FromPort <= member.Port() && member.Port() <= rule.ToPort
			return (rule.Protocol == "" || rule.Protocol == "tcp") && onPort &&
				slices.ContainsFunc(rule.Remote, func(remote netip.Prefix) bool { return remote.Contains(client) })
		})
	}
	return pool
}
