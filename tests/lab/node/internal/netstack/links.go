package netstack

import (
	"fmt"
	"log"
	"net"
	"net/netip"
	"slices"

	"github.com/ryanuber/go-glob"
	"github.com/siderolabs/gen/xslices"
	networkpb "github.com/siderolabs/talos/pkg/machinery/api/resource/definitions/network"
	"github.com/siderolabs/talos/pkg/machinery/cel/celenv"
	"github.com/siderolabs/talos/pkg/machinery/config"
	configtypes "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/proto"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/vishvananda/netlink"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

type links []*network.LinkStatus

// readLinks describes the kernel's links, dressing the spec's physical ones as network cards.
func readLinks(spec machine.Spec, cfg config.Provider) (links, error) {
	found, err := netlink.LinkList()
	if err != nil {
		return nil, err
	}
	var all links
	for _, link := range found {
		attrs := link.Attrs()
		status := network.LinkStatusSpec{
			Index: uint32(attrs.Index), Type: nethelpers.LinkEther, Kind: link.Type(), MTU: uint32(attrs.MTU),
			Flags: nethelpers.LinkFlags(attrs.RawFlags), HardwareAddr: nethelpers.HardwareAddr(attrs.HardwareAddr),
			OperationalState: nethelpers.OperationalState(attrs.OperState), LinkState: attrs.Flags&net.FlagUp != 0,
		}
		if attrs.Flags&net.FlagLoopback != 0 {
			status.Type, status.Kind = nethelpers.LinkLoopbck, ""
		}
		if slot := slices.Index(spec.PhysicalLinks, attrs.Name); slot >= 0 {
			status.Kind, status.PermanentAddr = "", status.HardwareAddr
			status.Driver, status.PCIID, status.BusPath = "virtio_net", "1AF4:1000", fmt.Sprintf("0000:00:%02x.0", 3+slot)
		}
		all = append(all, host.Filled(network.NewLinkStatus(network.NamespaceName, attrs.Name), status))
	}
	if cfg != nil {
		for _, alias := range cfg.NetworkLinkAliasConfigs() {
			if err := all.assign(alias); err != nil {
				log.Printf("skipping link alias %s: %v", alias.Name(), err)
			}
		}
		for _, document := range cfg.NetworkCommonLinkConfigs() {
			if bond, is := document.(configtypes.NetworkBondConfig); is {
				all.standFor(bond)
			}
		}
	}
	return all, nil
}

// assign gives an alias to the one physical link that its selector matches.
func (all links) assign(alias configtypes.NetworkLinkAliasConfig) error {
	var matched links
	for _, link := range all {
		if !link.TypedSpec().Physical() {
			continue
		}
		var spec networkpb.LinkStatusSpec
		if err := proto.ResourceSpecToProto(link, &spec); err != nil {
			return err
		}
		matches, err := alias.LinkSelector().EvalBool(celenv.LinkLocator(), map[string]any{"link": &spec})
		if err != nil {
			return err
		}
		if matches {
			matched = append(matched, link)
		}
	}
	if len(matched) != 1 {
		return fmt.Errorf("the selector matches %d links", len(matched))
	}
	if taken := matched[0].TypedSpec().Alias; taken != "" {
		return fmt.Errorf("the link is already called %s", taken)
	}
	matched[0].TypedSpec().Alias = alias.Name()
	return nil
}

// standFor lets the first link of a bond answer to the bond's name. The stand-in makes no bond.
func (all links) standFor(bond configtypes.NetworkBondConfig) {
	for _, link := range all {
		if spec := link.TypedSpec(); len(bond.Links()) > 0 && slices.Contains(all.named(bond.Links()[0]), link.Metadata().ID()) {
			spec.AltNames = append(spec.AltNames, bond.Name())
		}
	}
}

func (all links) nameOf(index int) string {
	for _, link := range all {
		if int(link.TypedSpec().Index) == index {
			return link.Metadata().ID()
		}
	}
	return ""
}

// named returns the kernel's name for the link with a name or an alias, if there is one.
func (all links) named(name string) []string {
	return all.where(func(link *network.LinkStatus) bool {
		return slices.Contains(slices.Collect(network.AllLinkNames(link)), name)
	})
}

// of returns the links that an entry of machine.network.interfaces configures.
func (all links) of(device configtypes.Device) []string {
	selector := device.Selector()
	if selector == nil {
		return all.named(device.Interface())
	}
	return all.where(func(link *network.LinkStatus) bool {
		spec := link.TypedSpec()
		matches := func(pattern, value string) bool { return pattern == "" || glob.Glob(pattern, value) }
		return matches(selector.HardwareAddress(), spec.HardwareAddr.String()) &&
			matches(selector.PermanentAddress(), spec.PermanentAddr.String()) &&
			matches(selector.PCIID(), spec.PCIID) &&
			matches(selector.KernelDriver(), spec.Driver) &&
			matches(selector.Bus(), spec.BusPath) &&
			(selector.Physical() == nil || *selector.Physical() == spec.Physical())
	})
}

func (all links) where(keep func(*network.LinkStatus) bool) []string {
	return xslices.Map(xslices.Filter(all, keep), func(link *network.LinkStatus) string { return link.Metadata().ID() })
}

// vips places the shared addresses of both config forms on their links.
func (all links) vips(cfg config.Provider) []host.VIP {
	if cfg == nil {
		return nil
	}
	var vips []host.VIP
	place := func(address netip.Addr, names []string) {
		for _, name := range names {
			if vip := (host.VIP{Address: address, Link: name}); !slices.Contains(vips, vip) {
				vips = append(vips, vip)
			}
		}
	}
	for _, device := range cfg.Machine().Network().Devices() {
		if device.VIPConfig() == nil || device.Ignore() {
			continue
		}
		if address, err := netip.ParseAddr(device.VIPConfig().IP()); err == nil {
			place(address, all.of(device))
		}
	}
	for _, document := range cfg.NetworkVirtualIPConfigs() {
		place(document.VIP(), all.named(document.Link()))
	}
	return vips
}

// WithoutVIPs extends a subnet filter so that it rejects every shared address in a config.
func WithoutVIPs(filter []string, cfg config.Provider) []string {
	filter = slices.Clone(filter)
	for _, device := range cfg.Machine().Network().Devices() {
		if device.VIPConfig() != nil {
			filter = append(filter, "!"+device.VIPConfig().IP())
		}
	}
	for _, document := range cfg.NetworkVirtualIPConfigs() {
		filter = append(filter, "!"+document.VIP().String())
	}
	return filter
}
