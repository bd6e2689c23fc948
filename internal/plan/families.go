package plan

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Family is a version of IP, spelt as Kubernetes and OpenStack spell it.
type Family string

// The families.
const (
	IPv4 Family = "IPv4"
	IPv6 Family = "IPv6"
)

// FamilyOf returns an address's family.
func FamilyOf(address netip.Addr) Family {
	if address.Is6() {
		return IPv6
	}
	return IPv4
}

var (
	defaultPodRanges = map[Family]netip.Prefix{
		IPv4: netip.MustParsePrefix(constants.DefaultIPv4PodNet),
		IPv6: netip.MustParsePrefix(constants.DefaultIPv6PodNet),
	}
	defaultServiceRanges = map[Family]netip.Prefix{
		IPv4: netip.MustParsePrefix(constants.DefaultIPv4ServiceNet),
		IPv6: netip.MustParsePrefix(constants.DefaultIPv6ServiceNet),
	}
)

// Families returns those of the nodes' addresses. The first is the primary one, which etcd and the Talos API use.
func (n Network) Families() []Family { return n.families }

// DualStack reports whether the nodes have addresses of both families.
func (n Network) DualStack() bool { return len(n.families) > 1 }

func familiesOf(ranges input.List[netip.Prefix]) []Family {
	var families []Family
	for _, prefix := range ranges.Known() {
		if family := FamilyOf(prefix.Addr()); !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	return families
}

// firstMachine returns the first metal machine whose address is known, or nil.
func (c *Cluster) firstMachine() *Machine {
	for _, node := range c.Nodes {
		if node.Machine != nil && node.Machine.Address.V.IsValid() {
			return node.Machine
		}
	}
	return nil
}

// chooseFamilies decides the nodes' families, and puts the primary one's ranges first.
func (c *Cluster) chooseFamilies(problems *problem.List, nodes namedRanges) {
	listed, primary := familiesOf(nodes.list), IPv4
	switch machine := c.firstMachine(); {
	case machine != nil:
		primary = FamilyOf(machine.Address.V)
	case !c.Platform.CreatesMachines && len(listed) > 0:
		primary = listed[0]
	case slices.Equal(listed, []Family{IPv6}) && !nodes.list.Unknown() && !problems.Has(NodeRangesPath):
		problems.Addf(NodeRangesPath, "machines on %s need IPv4 too, for their metadata and their endpoint; add a range like %s",
			c.Platform.Name, "10.0.0.0/16")
	}
	if c.Platform.AssignsIPv6 {
		listed = append(listed, IPv6)
	}
	c.Network.families = []Family{primary}
	if i := slices.IndexFunc(listed, func(family Family) bool { return family != primary }); i >= 0 {
		c.Network.families = append(c.Network.families, listed[i])
	}
	var first, second input.List[netip.Prefix]
	for _, r := range nodes.list {
		if r.Unknown || FamilyOf(r.V.Addr()) == primary {
			first = append(first, r)
		} else {
			second = append(second, r)
		}
	}
	c.Network.Nodes = slices.Concat(first, second)
}

// fillInnerRanges gives a list that was left out Talos's ranges: for the families of the other list, or else the nodes'.
func (c *Cluster) fillInnerRanges(problems *problem.List, pods, services *namedRanges) {
	families := c.Network.families
	for _, ranges := range []*namedRanges{pods, services} {
		if len(ranges.list) > 0 && !ranges.list.Unknown() && !problems.Has(ranges.path) {
			families = familiesOf(ranges.list)
		}
	}
	// An unknown range may bring another family, and a default that lacked it would be mistaken for a change.
	unknown := c.Network.Nodes.Unknown() || pods.list.Unknown() || services.list.Unknown()
	fill := func(ranges *namedRanges, defaults map[Family]netip.Prefix) {
		if len(ranges.list) > 0 || problems.Has(ranges.path) {
			return
		}
		ranges.isDefault = true
		for _, family := range families {
			ranges.list = append(ranges.list, input.Of(defaults[family]))
		}
		if unknown {
			ranges.list = append(ranges.list, input.Value[netip.Prefix]{Unknown: true})
		}
	}
	fill(pods, defaultPodRanges)
	fill(services, defaultServiceRanges)
}

func (c *Cluster) checkFamilies(problems *problem.List, pods, services namedRanges) {
	if pods.list.Unknown() || services.list.Unknown() || problems.Has("network") {
		return
	}
	written, inner, nodes := servicePath, familiesOf(services.list), c.Network.families
	if services.isDefault {
		written = podPath
	}
	nodesUnknown := c.Network.Nodes.Unknown() || len(c.Network.Nodes) == 0 && c.firstMachine() == nil
	switch {
	case !slices.Equal(familiesOf(pods.list), inner):
		problems.Addf(servicePath, "its families differ from those of %s; list the same families in the same order", podPath)
	case nodesUnknown:
	case inner[0] != nodes[0]:
		problems.Addf(written, "its first range is %s, and the nodes' primary addresses are %s; put an %[2]s range first", inner[0], nodes[0])
	case len(inner) > len(nodes):
		problems.Addf(written, "it has an %s range, and the nodes have no address of that family to carry it; add their %[1]s range to %s",
			inner[1], NodeRangesPath)
	}
}

// checkMachineFamilies refuses a mix of families, since etcd's members and the proxying of the Talos API use only one.
func (c *Cluster) checkMachineFamilies(problems *problem.List) {
	first := c.firstMachine()
	for _, node := range c.Nodes {
		m := node.Machine
		if m == nil || !m.Address.V.IsValid() || problems.Has(m.Path+".address") {
			continue
		}
		if family := FamilyOf(first.Address.V); FamilyOf(m.Address.V) != family {
			problems.Addf(m.Path+".address", "%s is %s, and %s.address is %s; list every machine by its address of one family",
				m.Address, FamilyOf(m.Address.V), first.Path, family)
		}
	}
}
