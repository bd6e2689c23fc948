package netstack

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	configtypes "github.com/siderolabs/talos/pkg/machinery/config/config"
)

// linkSettings is what a config asks of one link, in either of its forms.
type linkSettings struct {
	dhcpv4, dhcpv6 bool
	addresses      []netip.Prefix
	routes         []route
	mtu            int
}

// settingsOf follows Talos: merely mentioning a link in machine.network.interfaces ends the default DHCP on it, and any
// link or DHCP document ends it on all links.
func settingsOf(cfg config.Provider, known links, name string) linkSettings {
	if cfg == nil {
		return linkSettings{dhcpv4: true}
	}
	var s linkSettings
	byDefault := cfg.RunDefaultDHCPOperators()
	for _, device := range cfg.Machine().Network().Devices() {
		if slices.Contains(known.of(device), name) {
			byDefault = false
			s.addDevice(device)
		}
	}
	isThisLink := func(document configtypes.NamedDocument) bool {
		return slices.Contains(known.named(document.Name()), name)
	}
	for _, document := range cfg.NetworkCommonLinkConfigs() {
		if isThisLink(document) {
			s.addDocument(document)
		}
	}
	for _, document := range cfg.NetworkDHCPv4Configs() {
		s.dhcpv4 = s.dhcpv4 || isThisLink(document)
	}
	for _, document := range cfg.NetworkDHCPv6Configs() {
		s.dhcpv6 = s.dhcpv6 || isThisLink(document)
	}
	s.dhcpv4 = s.dhcpv4 || byDefault
	return s
}

// addDevice leaves out what does not parse, which validation has refused already.
func (s *linkSettings) addDevice(device configtypes.Device) {
	if device.Ignore() {
		return
	}
	s.dhcpv4 = s.dhcpv4 || device.DHCP() && device.DHCPOptions().IPv4()
	s.dhcpv6 = s.dhcpv6 || device.DHCP() && device.DHCPOptions().IPv6()
	if device.MTU() != 0 {
		s.mtu = device.MTU()
	}
	for _, text := range device.Addresses() {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			s.addresses = append(s.addresses, prefix)
		} else if address, err := netip.ParseAddr(text); err == nil {
			s.addresses = append(s.addresses, hostPrefix(address))
		}
	}
	for _, written := range device.Routes() {
		to, _ := netip.ParsePrefix(written.Network())
		via, _ := netip.ParseAddr(written.Gateway())
		source, _ := netip.ParseAddr(written.Source())
		s.routes = append(s.routes, newRoute(to, via, source, written.Metric()))
	}
}

func (s *linkSettings) addDocument(document configtypes.NetworkCommonLinkConfig) {
	if mtu, set := document.MTU().Get(); set {
		s.mtu = int(mtu)
	}
	for _, address := range document.Addresses() {
		s.addresses = append(s.addresses, address.Address())
	}
	for _, written := range document.Routes() {
		s.routes = append(s.routes, newRoute(
			written.Destination().ValueOrZero(), written.Gateway().ValueOrZero(), written.Source().ValueOrZero(), written.Metric().ValueOrZero()))
	}
}
