package machineconfig

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// staticAddress is one that a config puts on a link. The link has no name if a selector picks it.
type staticAddress struct {
	link   string
	prefix netip.Prefix
	// local says that no other machine sees the link, so that each may have the same address.
	local bool
}

// networkSection returns machine.network, which it adds if need be.
//
//nolint:staticcheck // Contracts before 1.12 have no other form.
func networkSection(machine *v1alpha1.MachineConfig) *v1alpha1.NetworkConfig {
	machine.MachineNetwork = orZero(machine.MachineNetwork)
	return machine.MachineNetwork
}

func devicesOf(cfg config.Provider) []*v1alpha1.Device {
	return orZero(cfg.RawV1Alpha1().MachineConfig.MachineNetwork).NetworkInterfaces //nolint:staticcheck // patches may still use it
}

func staticAddresses(cfg config.Provider) (all []staticAddress) {
	for _, link := range cfg.NetworkCommonLinkConfigs() {
		_, dummy := link.(*network.DummyLinkConfigV1Alpha1)
		for _, address := range link.Addresses() {
			all = append(all, staticAddress{link.Name(), address.Address(), dummy || link.Name() == "lo"})
		}
	}
	add := func(link string, local bool, texts []string) {
		for _, text := range texts {
			if prefix, err := netip.ParsePrefix(text); err == nil {
				all = append(all, staticAddress{link, prefix, local})
			} else if address, err := netip.ParseAddr(text); err == nil {
				all = append(all, staticAddress{link, netip.PrefixFrom(address, address.BitLen()), local})
			}
		}
	}
	for _, device := range devicesOf(cfg) {
		add(device.Interface(), device.Dummy() || device.Interface() == "lo", device.Addresses())
		for _, vlan := range device.Vlans() {
			add("", false, vlan.Addresses())
		}
	}
	return all
}

// StaticLink returns the name of the link on which a config puts an address, if it does and names that link.
func StaticLink(cfg config.Provider, address netip.Addr) string {
	for _, static := range staticAddresses(cfg) {
		if static.prefix.Addr() == address {
			return static.link
		}
	}
	return ""
}

// mayGive reports whether a config says how a machine gets an address.
func mayGive(cfg config.Provider, address netip.Addr) bool {
	asksForLease := func(d *v1alpha1.Device) bool {
		return d.DHCP() || slices.ContainsFunc(d.DeviceVlans, (*v1alpha1.Vlan).DHCP)
	}
	return len(cfg.NetworkDHCPv4Configs()) > 0 || slices.ContainsFunc(devicesOf(cfg), asksForLease) || HasUnknown(cfg) ||
		slices.ContainsFunc(staticAddresses(cfg), func(s staticAddress) bool { return s.prefix.Addr() == address })
}

// addressLost finds a config under which the node would no longer be where the package calls it.
func (c Cluster) addressLost(cfg config.Provider, node Node) []fault {
	m := orZero(node.Plan.Machine)
	// An IPv6 address needs no lease, and checkMove has the machines that are meant to move.
	if c.Plan.Platform.AsksForDHCP || m.Address.Unknown || m.Address.V.Is6() || input.Given(m.MaintenanceAddress) || mayGive(cfg, m.Address.V) {
		return nil
	}
	moves := slices.ContainsFunc(staticAddresses(cfg), func(s staticAddress) bool { return !s.local && s.prefix.Contains(m.Address.V) })
	switch {
	case moves:
		moved := faultf("it gives %s another address of its subnet than %s; set the machine's address to the static one, "+
			"and its maintenanceAddress to where it waits", m.Path, m.Address)
		// Another link may still get the address by DHCP.
		moved.warning = cfg.RunDefaultDHCPOperators()
		return []fault{moved}
	case !cfg.RunDefaultDHCPOperators():
		return []fault{faultf("any link document ends Talos's default DHCP on every link, so the node would lose its address; " +
			"add a DHCPv4Config document for the link that has the address, or set the address in a link document")}
	}
	return nil
}

// checkMove refuses a machine that is to leave its maintenance address, and is told of no other.
func (c Cluster) checkMove(problems *problem.List, cfg config.Provider, node Node) {
	m := node.Plan.Machine
	complete := !slices.ContainsFunc(c.Plan.PatchesOf(node.Plan), func(patch plan.Patch) bool { return patch.Text.Unknown })
	if complete && m.MaintenanceAddress.V.IsValid() && m.Address.V.IsValid() && !mayGive(cfg, m.Address.V) {
		problems.Addf(m.Path+".maintenanceAddress", "no patch gives the machine its address %s; add a link with it to the machine's configPatches", m.Address)
	}
}

// addressBook holds who has each static address.
type addressBook map[netip.Addr]plan.Node

// enter refuses an address that the patches give to two machines.
func (book addressBook) enter(problems *problem.List, cfg config.Provider, node plan.Node) {
	for _, static := range staticAddresses(cfg) {
		address := static.prefix.Addr()
		if static.local || !address.IsGlobalUnicast() {
			continue
		}
		if other, taken := book[address]; taken && other.Hostname != node.Hostname {
			path := node.Pool.Path
			if len(node.OwnPatches()) > 0 {
				path = node.Machine.Path
			}
			problems.Addf(path+".configPatches", "%s would get the same static address as %s; on metal, put each machine's addresses in its own configPatches",
				node.Hostname, other.Hostname)
		}
		book[address] = node
	}
}
