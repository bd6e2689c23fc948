package machineconfig

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/cel"
	"github.com/siderolabs/talos/pkg/machinery/cel/celenv"
	"github.com/siderolabs/talos/pkg/machinery/config"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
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
	cfg, err := configloader.NewFromBytes([]byte(rendered))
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
	return slices.ContainsFunc(cfg.Documents(), func(doc talosconfig.Document) bool { return doc.Kind() == network.HostnameKind })
}

func aliasByMAC(name, mac string) (alias *network.LinkAliasConfigV1Alpha1, err error) {
	alias = network.NewLinkAliasConfigV1Alpha1(name)
	alias.Selector.Match, err = cel.ParseBooleanExpression(fmt.Sprintf("mac(link.permanent_addr) == %q", mac), celenv.LinkLocator())
	return alias, err
}

// addVIPDocuments writes no link document, so the link keeps its addresses and its MTU.
func addVIPDocuments(cfg config.Provider, vip netip.Addr, link Link) (config.Provider, error) {
	documents := slices.Clone(cfg.Documents())
	shared := network.NewLayer2VIPConfigV1Alpha1(vip.String())
	shared.LinkName = link.Name
	if link.MAC != "" {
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
	if machine.MachineNetwork == nil {
		machine.MachineNetwork = &v1alpha1.NetworkConfig{}
	}
	devices := &machine.MachineNetwork.NetworkInterfaces //nolint:staticcheck // the only form before contract 1.12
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
	if len(*devices) == 0 {
		// Naming a link turns off its default DHCP. A user who configures links has chosen for them.
		device.DeviceDHCP = new(true)
	}
	*devices = append(*devices, device)
}
