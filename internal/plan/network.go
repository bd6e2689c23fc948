package plan

import (
	"net/netip"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// NodeRangesPath is the property that holds the nodes' ranges.
const NodeRangesPath = "network.nodeCidrs"

const (
	podPath     = "network.podCidrs"
	servicePath = "network.serviceCidrs"

	// Kubernetes cuts the pod range into at most 2^16 blocks, and takes at most 2^20 service addresses.
	maxPodBlockBits    = 16
	maxServiceHostBits = 20
	// The cluster's DNS takes the tenth service address.
	minServiceHostBits = 4
)

// namedRanges is one of the cluster's three lists of ranges.
type namedRanges struct {
	path      string
	list      input.List[netip.Prefix]
	isDefault bool
}

func (r namedRanges) describe(prefix input.Value[netip.Prefix]) string {
	if r.isDefault {
		return "the default " + prefix.String()
	}
	return prefix.String()
}

func (r namedRanges) known() input.List[netip.Prefix] {
	return slices.DeleteFunc(slices.Clone(r.list), func(v input.Value[netip.Prefix]) bool { return v.Unknown })
}

func (c *Cluster) buildNetwork(problems *problem.List, req Request) {
	nodes := c.nodeRanges(problems, req.NodeCIDRs)
	c.chooseFamilies(problems, nodes)
	pods := c.parseRanges(problems, podPath, req.PodCIDRs, netip.Prefix{})
	services := c.parseRanges(problems, servicePath, req.ServiceCIDRs, netip.Prefix{})
	c.fillInnerRanges(problems, &pods, &services)
	c.Network.Pods, c.Network.Services = pods.list, services.list

	checkApart(problems, pods, nodes)
	checkApart(problems, services, nodes)
	checkApart(problems, services, pods)
	c.checkFamilies(problems, pods, services)
	c.checkNodeRoom(problems, nodes)
	c.checkPodRoom(problems, pods)
	checkServiceRoom(problems, services)
	c.checkMachineAddresses(problems, pods, services)
	c.checkMachineFamilies(problems)
	if vip := c.Endpoint.VIP; vip.V.IsValid() {
		CheckHostAddress(problems, "endpoint.vip", vip, nodes.list)
	}
	if c.Endpoint.Kind.Shared {
		c.checkOneSubnet(problems)
	}
}

// checkOneSubnet refuses a VIP that would have to cross a router.
func (c *Cluster) checkOneSubnet(problems *problem.List) {
	ranges, vip := c.ControlPlaneRanges(), c.Endpoint.VIP
	switch {
	case len(ranges) == 0 && len(c.Network.Nodes) > 0:
		problems.Addf("controlPlanes", "they are in several of %s, and a VIP cannot cross subnets; put them in one, or use endpoint.kind dns", NodeRangesPath)
	case vip.V.IsValid() && !problems.Has("endpoint.vip"):
		CheckHostAddress(problems, "endpoint.vip", vip, ranges)
	}
}

// RangesOf returns the node ranges in which a node has its addresses, so that a new rack changes no other's config.
func (c *Cluster) RangesOf(node Node) input.List[netip.Prefix] {
	holds := func(r input.Value[netip.Prefix]) bool {
		return node.Machine != nil && r.V.Contains(node.Machine.Address.V)
	}
	if !slices.ContainsFunc(c.Network.Nodes, holds) {
		return c.Network.Nodes
	}
	return slices.DeleteFunc(slices.Clone(c.Network.Nodes), func(r input.Value[netip.Prefix]) bool {
		return !r.Unknown && !holds(r) && FamilyOf(r.V.Addr()) == FamilyOf(node.Machine.Address.V)
	})
}

// ControlPlaneRanges returns the node ranges that all control planes share. There are none if they are in several racks.
func (c *Cluster) ControlPlaneRanges() input.List[netip.Prefix] {
	shared := slices.Clone(c.Network.Nodes)
	for _, node := range c.ControlPlanes() {
		own := c.RangesOf(node)
		shared = slices.DeleteFunc(shared, func(r input.Value[netip.Prefix]) bool { return !slices.Contains(own, r) })
	}
	if len(familiesOf(shared)) < len(familiesOf(c.Network.Nodes)) {
		return nil
	}
	return shared
}

func (c *Cluster) nodeRanges(problems *problem.List, typed input.List[string]) namedRanges {
	existing := c.Platform.ExistingNodeRanges
	if len(existing) == 0 {
		ranges := c.parseRanges(problems, NodeRangesPath, typed, c.Platform.DefaultNodeRange)
		if len(ranges.list) == 0 && c.Endpoint.Kind.Shared && !problems.Has(NodeRangesPath) {
			problems.Addf(NodeRangesPath, "a VIP requires it; give the control planes' subnet, like 10.5.0.0/24")
		}
		return ranges
	}
	for _, given := range c.parseRanges(problems, NodeRangesPath, typed, netip.Prefix{}).known() {
		if !existing.Unknown() && !slices.Contains(existing.Known(), given.V) {
			problems.Addf(NodeRangesPath, "%s is not the range of the existing network, which has %v; remove it", given, existing)
		}
	}
	return namedRanges{path: "the existing network", list: existing}
}

func (c *Cluster) parseRanges(problems *problem.List, path string, typed input.List[string], fallback netip.Prefix) namedRanges {
	ranges := namedRanges{path: path, list: parseList(problems, path, typed, parseRange)}
	if len(ranges.list) == 0 && fallback.IsValid() && !problems.Has(path) {
		return namedRanges{path: path, list: input.ListOf(fallback), isDefault: true}
	}
	known := ranges.known()
	for i, prefix := range known {
		switch {
		case !prefix.V.Addr().IsGlobalUnicast():
			problems.Addf(path, "%s is not a range of ordinary addresses; use a private one, like 10.5.0.0/16", prefix)
		case prefix.V.Addr().Is6() && c.Platform.RefuseIPv6 != "":
			problems.Addf(path, "%s is IPv6, and %s", prefix, c.Platform.RefuseIPv6)
		case prefix.V.Addr().Is6() && c.Platform.AssignsIPv6 && path == NodeRangesPath:
			problems.Addf(path, "%s is IPv6, and %s picks the nodes' IPv6 range itself; remove it", prefix, c.Platform.Name)
		case path == NodeRangesPath && !c.Platform.CreatesMachines:
			if slices.ContainsFunc(known[:i], func(other input.Value[netip.Prefix]) bool { return other.V.Overlaps(prefix.V) }) {
				problems.Addf(path, "%s overlaps an earlier range; list each subnet once", prefix)
			}
		case slices.ContainsFunc(known[:i], func(other input.Value[netip.Prefix]) bool { return other.V.Addr().Is4() == prefix.V.Addr().Is4() }):
			problems.Addf(path, "%s is a second range of its family; give one IPv4 and one IPv6 range at most", prefix)
		}
	}
	return ranges
}

// checkApart blames the list that the user wrote, if only one of the two was written.
func checkApart(problems *problem.List, a, b namedRanges) {
	if a.isDefault && !b.isDefault && (b.path == NodeRangesPath || b.path == podPath) {
		a, b = b, a
	}
	for _, x := range a.known() {
		for _, y := range b.known() {
			if x.V.Overlaps(y.V) {
				problems.Addf(a.path, "%s overlaps %s of %s; choose ranges that are apart", a.describe(x), b.describe(y), b.path)
			}
		}
	}
}

func (c *Cluster) checkNodeRoom(problems *problem.List, nodes namedRanges) {
	if nodes.path != NodeRangesPath || !c.Platform.CreatesMachines {
		return
	}
	need := len(c.Nodes) + c.Platform.ReservedAddresses
	for _, prefix := range nodes.known() {
		if !holds(hostBits(prefix.V), need) {
			problems.Addf(NodeRangesPath, "%s is too small for %s and the %d addresses that the network and endpoint take; use a larger range",
				nodes.describe(prefix), plural(len(c.Nodes), "node"), c.Platform.ReservedAddresses)
		}
	}
}

func (c *Cluster) checkPodRoom(problems *problem.List, pods namedRanges) {
	for _, prefix := range pods.known() {
		block, known := c.podBlock(FamilyOf(prefix.V.Addr()))
		switch blockBits := block - prefix.V.Bits(); {
		case !known:
		case blockBits > maxPodBlockBits:
			problems.Addf(podPath, "%s is too large for Kubernetes; use a /%d or smaller", pods.describe(prefix), block-maxPodBlockBits)
		case !holds(blockBits, len(c.Nodes)):
			problems.Addf(podPath, "%s is too small for %s, each of which takes a /%d; use a larger range",
				pods.describe(prefix), plural(len(c.Nodes), "node"), block)
		}
	}
}

func checkServiceRoom(problems *problem.List, services namedRanges) {
	for _, prefix := range services.known() {
		switch length := prefix.V.Addr().BitLen(); {
		case hostBits(prefix.V) > maxServiceHostBits:
			problems.Addf(servicePath, "%s is too large for Kubernetes; use a /%d or smaller", prefix, length-maxServiceHostBits)
		case hostBits(prefix.V) < minServiceHostBits:
			problems.Addf(servicePath, "%s is too small to hold the cluster's DNS address; use a /%d or larger", prefix, length-minServiceHostBits)
		}
	}
}

func (c *Cluster) checkMachineAddresses(problems *problem.List, inner ...namedRanges) {
	for _, node := range c.Nodes {
		if node.Machine == nil || !node.Machine.Address.V.IsValid() {
			continue
		}
		path, address := node.Machine.Path+".address", node.Machine.Address
		CheckHostAddress(problems, path, address, c.Network.Nodes)
		if address.V == c.Endpoint.VIP.V {
			problems.Addf("endpoint.vip", "%s is the address of %s; pick one that no machine uses", c.Endpoint.VIP, node.Machine.Path)
		}
		if len(c.Network.Nodes) > 0 {
			continue // the node range as a whole is checked against the inner ones
		}
		for _, ranges := range inner {
			for _, prefix := range ranges.known() {
				if prefix.V.Contains(address.V) {
					problems.Addf(path, "%s is inside %s of %s, where Talos ignores a node's addresses; change that range", address, ranges.describe(prefix), ranges.path)
				}
			}
		}
	}
}

// CheckHostAddress refuses an address that no host in the node ranges could have.
func CheckHostAddress(problems *problem.List, path string, address input.Value[netip.Addr], ranges input.List[netip.Prefix]) {
	if len(ranges) == 0 || ranges.Unknown() {
		return
	}
	i := slices.IndexFunc(ranges, func(prefix input.Value[netip.Prefix]) bool { return prefix.V.Contains(address.V) })
	if i < 0 {
		problems.Addf(path, "%s is outside the node network %v; pick an address inside it", address, ranges)
		return
	}
	prefix := ranges[i].V
	isBroadcast := address.V.Is4() && !prefix.Contains(address.V.Next())
	if hostBits(prefix) > 1 && (address.V == prefix.Addr() || isBroadcast) {
		problems.Addf(path, "%s is the network or broadcast address of %s; pick a host's address", address, ranges[i])
	}
}

func hostBits(prefix netip.Prefix) int { return prefix.Addr().BitLen() - prefix.Bits() }

// holds reports whether 2^bits is at least n.
func holds(bits, n int) bool { return bits >= 31 || bits >= 0 && 1<<bits >= n }
