package properties_test

import (
	"cmp"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// gate is an opening in either cloud: a security group's rule, or a listener's allowed range.
type gate struct {
	id string
	// into is a group's id, or the listener's own.
	into                string
	fromGroup           string
	fromRange           netip.Prefix
	ipv6                bool
	protocol            string
	firstPort, lastPort int
}

// party is one end of a connection.
type party struct {
	address netip.Addr
	groups  []string
	// unfiltered is a port without port security.
	unfiltered bool
}

func (g gate) admitsSender(from party) bool {
	if g.fromGroup != "" {
		// AWS's rules between groups hold both families, and Neutron's one.
		return slices.Contains(from.groups, g.fromGroup) && (g.ipv6 == from.address.Is6() || g.bothFamilies())
	}
	return g.fromRange.Contains(from.address)
}

func (g gate) bothFamilies() bool { return kindOf(g.id) == "SecurityGroupIngressRule" }

func (g gate) admitsPort(protocol string, port int) bool {
	return g.protocol == "" || g.protocol == "-1" ||
		g.protocol == protocol && (g.lastPort == 0 || g.firstPort <= port && port <= g.lastPort)
}

func (d *deployment) gates() (gates []gate) {
	everyone := map[bool]string{false: "0.0.0.0/0", true: "::/0"}
	for _, r := range d.all("SecGroupRule", "SecurityGroupIngressRule") {
		in := r.Inputs
		g := gate{
			id: r.id(), into: in.text("securityGroupId"), ipv6: in["ethertype"] == "IPv6",
			fromGroup: in.text("remoteGroupId") + in.text("referencedSecurityGroupId"),
			protocol:  in.text("protocol") + in.text("ipProtocol"),
			firstPort: in.number("portRangeMin") + in.number("fromPort"), lastPort: in.number("portRangeMax") + in.number("toPort"),
		}
		g.fromRange = netip.MustParsePrefix(cmp.Or(in.text("remoteIpPrefix"), in.text("cidrIpv4"), in.text("cidrIpv6"), everyone[g.ipv6]))
		if in["direction"] != "egress" {
			gates = append(gates, g)
		}
	}
	for _, listener := range d.proxyListeners() {
		ranges, port := listener.Inputs.texts("allowedCidrs"), listener.Inputs.number("protocolPort")
		if len(ranges) == 0 {
			ranges = []string{everyone[false]}
		}
		for _, cidr := range ranges {
			gates = append(gates, gate{
				id: listener.id(), into: listener.id(), fromRange: netip.MustParsePrefix(cidr), protocol: "tcp", firstPort: port, lastPort: port,
			})
		}
	}
	return gates
}

// proxyListeners are Octavia's that hide the caller from the members. OVN's pass its address on.
func (d *deployment) proxyListeners() []*registered {
	return slices.DeleteFunc(d.all("Listener"), func(listener *registered) bool {
		return d.state(listener.Inputs.text("loadbalancerId")).text("loadbalancerProvider") != "amphora"
	})
}

func admitted(gates []gate, from, to party, protocol string, port int) bool {
	return to.unfiltered || slices.ContainsFunc(gates, func(g gate) bool {
		return slices.Contains(to.groups, g.into) && g.admitsSender(from) && g.admitsPort(protocol, port)
	})
}

// linkWith returns the port or the interface that has an address.
func (d *deployment) linkWith(address string) object {
	for _, r := range d.all("Port", "NetworkInterface") {
		if slices.Contains(r.addresses(), address) {
			return r.State
		}
	}
	return nil
}

func (d *deployment) partyAt(address string) party {
	link := d.linkWith(address)
	return party{netip.MustParseAddr(address), append(link.texts("securityGroupIds"), link.texts("securityGroups")...), link["portSecurityEnabled"] == false}
}

// regional is true of a cluster that lists its regions, where only public ports are filtered.
func (d *deployment) regional() bool { return d.program.object("openstack")["regions"] != nil }

// flow is a connection that Talos or Kubernetes makes. The list is written from their manuals, apart from the product's.
type flow struct {
	protocol string
	port     int
	// The flow goes from and to any node, unless it is limited to control planes.
	fromControlPlane, toControlPlane bool
}

func (d *deployment) neededFlows() []flow {
	flows := []flow{
		{"tcp", 50000, true, false}, {"tcp", 6443, false, true}, {"tcp", 2379, true, true}, {"tcp", 2380, true, true},
		{"tcp", 10250, false, false},
	}
	if d.program.object("addons")["cilium"] == true {
		return append(flows, flow{"udp", 8472, false, false}, flow{"tcp", 4240, false, false})
	}
	return append(flows, flow{"udp", 4789, false, false})
}

func TestFirewallsAdmitEveryFlowBetweenNodes(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		gates, nodes := d.gates(), d.nodes(t)
		for _, from := range nodes {
			for _, to := range nodes {
				passes := func(protocol string, port int) bool {
					return admitted(gates, d.partyAt(from.Address), d.partyAt(to.Address), protocol, port) &&
						(from.IPv6Address == "" || admitted(gates, d.partyAt(from.IPv6Address), d.partyAt(to.IPv6Address), protocol, port))
				}
				for _, f := range d.neededFlows() {
					if (from.controlPlane() || !f.fromControlPlane) && (to.controlPlane() || !f.toControlPlane) {
						assert.True(t, passes(f.protocol, f.port), "%s to %s: %v", from.Name, to.Name, f)
					}
				}
				if !from.controlPlane() && to.controlPlane() {
					assert.True(t, passes("tcp", 50001), "%s cannot get its certificate from %s", from.Name, to.Name)
					assert.True(t, d.regional() || !passes("tcp", 2379), "%s reaches etcd on %s", from.Name, to.Name)
				}
			}
		}
	})
}

// api is one of the two, with the ports on which the endpoint and the members serve it.
type api struct {
	allowed          []netip.Prefix
	port, memberPort int
}

func (d *deployment) apis() []api {
	ranges := func(key string) (prefixes []netip.Prefix) {
		for _, entry := range d.program.object("access").texts(key) {
			if address, err := netip.ParseAddr(entry); err == nil {
				entry = netip.PrefixFrom(address, address.BitLen()).String()
			}
			prefixes = append(prefixes, netip.MustParsePrefix(entry).Masked())
		}
		return prefixes
	}
	port := cmp.Or(d.program.object("endpoint").number("kubernetesPort"), 6443)
	return []api{{ranges("kubernetesCidrs"), port, 6443}, {ranges("talosCidrs"), 50000, 50000}}
}

// webPorts are those of the ingress add-on, which is for everyone unless it has a list.
func (d *deployment) webPorts() []api {
	addons := d.program.object("addons")
	if addons["ingress"] != true {
		return nil
	}
	allowed := []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	if listed := addons.texts("ingressCidrs"); listed != nil {
		allowed = []netip.Prefix{netip.MustParsePrefix(listed[0])}
	}
	return []api{{allowed, 80, 80}, {allowed, 443, 443}}
}

func covers(ranges []netip.Prefix, inner netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(outer netip.Prefix) bool { return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr()) })
}

// ownRanges are those of the network that the nodes are in.
func (d *deployment) ownRanges() []netip.Prefix {
	var ranges []netip.Prefix
	for _, r := range d.all("Subnet", "Vpc") {
		ranges = append(ranges, r.ranges()...)
	}
	if len(ranges) == 0 {
		ranges = append(ranges, existingRange)
	}
	return ranges
}

func TestFirewallsAdmitNoStranger(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		for _, g := range d.gates() {
			tooBig := g.protocol == "icmp" && g.firstPort == 3 && g.lastPort == 4 || g.protocol == "icmpv6" && g.firstPort == 2
			if g.fromGroup != "" || covers(d.ownRanges(), g.fromRange) || tooBig {
				continue
			}
			assert.True(t, slices.ContainsFunc(append(d.apis(), d.webPorts()...), func(a api) bool {
				onePort := g.protocol == "tcp" && g.firstPort == g.lastPort && (g.firstPort == a.port || g.firstPort == a.memberPort)
				return onePort && covers(a.allowed, g.fromRange)
			}), "%+v", g)
		}
		for _, n := range d.nodes(t) {
			filtered := []string{n.Address}
			if d.regional() {
				filtered = []string{n.PublicAddress, n.PublicIPv6Address}
			}
			for _, address := range slices.DeleteFunc(filtered, func(address string) bool { return address == "" }) {
				link := d.partyAt(address)
				assert.True(t, len(link.groups) > 0 && !link.unfiltered, "%s has none of the cluster's groups at %s", n.Name, address)
			}
		}
	})
}

// frontDoors returns what a caller of an API meets first: the balancers that serve its port, or else the control planes.
func (d *deployment) frontDoors(a api, nodes []node) (doors []party, port int) {
	for _, listener := range d.proxyListeners() {
		if listener.Inputs.number("protocolPort") == a.port {
			doors = append(doors, party{groups: []string{listener.id()}})
		}
	}
	for _, r := range d.all("Listener", "LoadBalancer") {
		if r.Inputs.number("port") == a.port {
			doors = append(doors, party{groups: d.state(r.Inputs.text("loadBalancerArn")).texts("securityGroups")})
		}
		if slices.ContainsFunc(r.Inputs.objects("listeners"), func(classic object) bool { return classic.number("lbPort") == a.port }) {
			doors = append(doors, party{groups: r.Inputs.texts("securityGroups")})
		}
	}
	if len(doors) > 0 {
		return doors, a.port
	}
	for _, n := range nodes {
		switch {
		case !n.controlPlane():
		case d.regional() && n.PublicAddress != "":
			doors = append(doors, d.partyAt(n.PublicAddress))
		default:
			doors = append(doors, d.partyAt(n.Address))
		}
	}
	return doors, a.memberPort
}

func TestFirewallsAdmitTheAllowListsAndTheBalancers(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		gates, nodes := d.gates(), d.nodes(t)
		for _, a := range d.apis() {
			doors, port := d.frontDoors(a, nodes)
			for _, door := range doors {
				for _, allowed := range a.allowed {
					assert.True(t, admitted(gates, party{address: allowed.Addr()}, door, "tcp", port), "%s to %v on %d", allowed, door, port)
				}
			}
			if d.regional() {
				continue // it has no balancer, and its nodes call each other on local ports
			}
			for _, n := range nodes {
				own := d.partyAt(n.Address)
				assert.True(t, slices.ContainsFunc(doors, func(door party) bool { return admitted(gates, own, door, "tcp", port) }),
					"%s is shut out of port %d", n.Name, port)
				for _, door := range doors {
					// A balancer calls from an address of the node network, with its own groups.
					assert.True(t, !n.controlPlane() || admitted(gates, party{address: own.address, groups: door.groups}, own, "tcp", a.memberPort),
						"%v to %s on %d", door, n.Name, a.memberPort)
				}
			}
		}
	})
}
