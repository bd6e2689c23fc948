package openstack

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// filter returns what Neutron enforces on a port: its groups' rules, and that it sends only from its own addresses.
func (inv *inventory) filter(port api.Port) *fabric.Filter {
	if !port.PortSecurity || strings.HasPrefix(port.Name, ovnPortPrefix) { // No packet passes such a port.
		return nil
	}
	filter := &fabric.Filter{Sources: addressesOf(port)}
	for _, group := range inv.groups {
		if !slices.Contains(port.SecurityGroups, group.ID) {
			continue
		}
		for _, rule := range group.Rules {
			allowed := fabric.Rule{Protocol: rule.Protocol, Remote: inv.remote(rule)}
			if rule.Ethertype == "IPv6" && (rule.Protocol == "icmp" || rule.Protocol == "icmpv6") {
				allowed.Protocol = "ipv6-icmp"
			}
			if rule.Protocol == "tcp" || rule.Protocol == "udp" {
				allowed.FromPort, allowed.ToPort = rule.FirstPort, rule.LastPort
			}
			if rule.Direction == "ingress" {
				filter.Ingress = append(filter.Ingress, allowed)
			} else {
				filter.Egress = append(filter.Egress, allowed)
			}
		}
	}
	return filter
}

func (inv *inventory) remote(rule api.Rule) []netip.Prefix {
	var remote []netip.Prefix
	switch {
	case rule.RemoteGroup != "":
		for _, port := range inv.ports {
			if slices.Contains(port.SecurityGroups, rule.RemoteGroup) {
				remote = append(remote, addressesOf(port)...)
			}
		}
	case rule.Remote.IsValid():
		remote = append(remote, rule.Remote.Prefix)
	default:
		remote = fabric.Anywhere()
	}
	return slices.DeleteFunc(remote, func(p netip.Prefix) bool { return p.Addr().Is4() != (rule.Ethertype == "IPv4") })
}

// addressesOf returns a port's own addresses and its allowed address pairs.
func addressesOf(port api.Port) []netip.Prefix {
	var addresses []netip.Prefix
	for _, fixed := range port.FixedIPs {
		addresses = append(addresses, netip.PrefixFrom(fixed.Address, fixed.Address.BitLen()))
	}
	for _, pair := range port.AddressPairs {
		addresses = append(addresses, pair.Range.Prefix)
	}
	return addresses
}
