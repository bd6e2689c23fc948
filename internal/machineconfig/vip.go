package machineconfig

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	networkpb "github.com/siderolabs/talos/pkg/machinery/api/resource/definitions/network"
	"github.com/siderolabs/talos/pkg/machinery/cel"
	"github.com/siderolabs/talos/pkg/machinery/cel/celenv"
	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// vipLinkAlias is the name that a link picked by MAC gets on contract 1.12.
const vipLinkAlias = "vip0"

// Link picks the link that carries the VIP, by MAC or by name.
type Link struct {
	MAC  string
	Name string
	// MTU is zero when the network's is not known.
	MTU int
}

// WithVIP adds the VIP to a rendered config, on a link that was found on the machine itself.
func WithVIP(rendered string, vip netip.Addr, link string) (string, error) {
	cfg, _, err := Parse(rendered)
	if err != nil {
		return "", fmt.Errorf("reading the machine config: %s", Summarize(err))
	}
	if cfg, err = addVIP(cfg, vip, Link{Name: link}); err != nil {
		return "", err
	}
	return encode(cfg)
}

// addVIP comes after the user's patches, since it must fit in with their network settings.
func addVIP(cfg config.Provider, vip netip.Addr, link Link) (config.Provider, error) {
	if slices.Contains(SharedAddresses(cfg), vip) {
		return cfg, nil
	}
	if takesLinkDocuments(cfg) {
		return addVIPDocuments(cfg, vip, link)
	}
	return cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		addVIPInterface(raw.MachineConfig, vip, link)
		return nil
	})
}

// takesLinkDocuments tells contract 1.12 by its HostnameConfig, which no patch may remove.
func takesLinkDocuments(cfg config.Provider) bool {
	return slices.Contains(kindsOf(cfg), network.HostnameKind)
}

func aliasByMAC(name, mac string) (alias *network.LinkAliasConfigV1Alpha1, err error) {
	alias = network.NewLinkAliasConfigV1Alpha1(name)
	alias.Selector.Match, err = cel.ParseBooleanExpression(fmt.Sprintf("mac(link.permanent_addr) == %q", mac), celenv.LinkLocator())
	return alias, err
}

// aliasOf returns the name that a patch gives to the link with a MAC, if any. Talos keeps only a link's first alias.
func aliasOf(cfg config.Provider, mac string) string {
	picks := func(selector cel.Expression, mac string) bool {
		address, err := net.ParseMAC(mac)
		if err != nil {
			return false
		}
		link := &networkpb.LinkStatusSpec{PermanentAddr: address, HardwareAddr: address}
		picked, err := selector.EvalBool(celenv.LinkLocator(), map[string]any{"link": link})
		return err == nil && picked
	}
	for _, alias := range cfg.NetworkLinkAliasConfigs() {
		// One that picks any MAC goes by something that only the machine knows.
		if selector := alias.LinkSelector(); !alias.IsPatternAlias() && picks(selector, mac) && !picks(selector, standInMAC) {
			return alias.Name()
		}
	}
	return ""
}

// addVIPDocuments writes no link document, so the link keeps its addresses and its MTU.
func addVIPDocuments(cfg config.Provider, vip netip.Addr, link Link) (config.Provider, error) {
	documents := slices.Clone(cfg.Documents())
	shared := network.NewLayer2VIPConfigV1Alpha1(vip.String())
	shared.LinkName = link.Name
	if own := aliasOf(cfg, link.MAC); own != "" {
		shared.LinkName = own
	} else if link.MAC != "" {
		alias, err := aliasByMAC(vipLinkAlias, link.MAC)
		if err != nil {
			return nil, err
		}
		shared.LinkName = vipLinkAlias
		documents = append(documents, alias)
	}
	return container.New(append(documents, shared)...)
}

func addVIPInterface(machine *v1alpha1.MachineConfig, vip netip.Addr, link Link) {
	devices := &networkSection(machine).NetworkInterfaces //nolint:staticcheck // the only form before contract 1.12
	shared := &v1alpha1.DeviceVIPConfig{SharedIP: vip.String()}
	for _, device := range *devices {
		if link.Name != "" && device.DeviceInterface == link.Name {
			device.DeviceVIPConfig = shared
			return
		}
	}

	device := &v1alpha1.Device{DeviceInterface: link.Name, DeviceMTU: link.MTU, DeviceVIPConfig: shared}
	if link.MAC != "" {
		device.DeviceSelector = &v1alpha1.NetworkDeviceSelector{NetworkDeviceHardwareAddress: link.MAC}
	}
	if !slices.ContainsFunc(*devices, link.mayBeConfiguredBy) {
		// Naming a link turns off its default DHCP. A user who configures this link has chosen for it.
		device.DeviceDHCP = new(true)
	}
	*devices = append(*devices, device)
}

// mayBeConfiguredBy is for an entry that does not have the link's name.
func (l Link) mayBeConfiguredBy(device *v1alpha1.Device) bool {
	return l.Name == "" || device.DeviceSelector != nil || device.DeviceBond != nil || device.DeviceBridge != nil || len(device.DeviceVlans) > 0
}

// SharedAddresses returns the VIPs that a config has, in any form.
func SharedAddresses(c config.Provider) []netip.Addr {
	var addresses []netip.Addr
	for _, document := range c.NetworkVirtualIPConfigs() {
		addresses = append(addresses, document.VIP())
	}
	for _, device := range devicesOf(c) {
		shared := []*v1alpha1.DeviceVIPConfig{device.DeviceVIPConfig}
		for _, vlan := range device.DeviceVlans {
			shared = append(shared, vlan.VlanVIP)
		}
		for _, vip := range shared {
			if address, err := netip.ParseAddr(strings.TrimSpace(orZero(vip).SharedIP)); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
