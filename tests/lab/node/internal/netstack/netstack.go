// Package netstack is the node's view of its links and addresses, and its hand on them.
package netstack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/gen/xslices"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/vishvananda/netlink"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

type stack struct {
	host        *host.Host
	nodeID      string
	leases      *leases
	hosts       hostsFile
	accumulated []netip.Prefix
}

// Run keeps the state's Network true to the kernel and the config. When ctx ends it undoes the config's changes to
// the links. The node's id seeds a generated hostname.
func Run(ctx context.Context, h *host.Host, nodeID string) error {
	kernelChanged := make(chan netlink.AddrUpdate, 64)
	if err := netlink.AddrSubscribe(kernelChanged, ctx.Done()); err != nil {
		return fmt.Errorf("watching addresses: %w", err)
	}
	leases, err := currentLeases(h.Spec)
	if err != nil {
		return err
	}
	defer leases.apply(nil, nil)

	configChanged := host.Changes(ctx, h, func(s host.State) config.Provider { return s.Config })
	s := stack{host: h, nodeID: nodeID, leases: leases, hosts: hostsFile{path: h.Disk.RunPath("hosts")}}
	defer s.hosts.unmount()
	for host.Retry(ctx, log.Default(), "reading the network", s.refresh) {
		select {
		case <-kernelChanged:
		case <-configChanged:
		case <-ctx.Done():
		}
	}
	return nil
}

func (s *stack) refresh() error {
	cfg := s.host.State().Config
	links, err := readLinks(s.host.Spec, cfg)
	if err != nil {
		return err
	}
	s.leases.apply(cfg, links)
	if err := s.hosts.write(cfg); err != nil {
		return fmt.Errorf("writing %s: %w", etcHosts, err)
	}
	routed, err := s.readAddresses(links)
	if err != nil {
		return err
	}
	current := sorted(routed, xslices.Map(s.host.Spec.ExternalAddresses, hostPrefix))
	s.accumulated = sorted(s.accumulated, current)

	view := host.Network{
		Config:      cfg,
		Hostname:    s.hostname(cfg, routed),
		Routed:      s.publishAddresses(network.NodeAddressRoutedID, routed, cfg),
		Current:     s.publishAddresses(network.NodeAddressCurrentID, current, cfg),
		Accumulated: s.publishAddresses(network.NodeAddressAccumulativeID, s.accumulated, cfg),
		VIPs:        links.vips(cfg),
	}
	resources := s.host.Resources
	resources.Put(nodeAddress(network.NodeAddressDefaultID, routed[:min(1, len(routed))]))
	resources.Replace(network.NewLinkStatus(network.NamespaceName, ""),
		xslices.Map(links, func(link *network.LinkStatus) resource.Resource { return link }))
	if view.Hostname.Hostname != "" {
		resources.Put(host.Filled(network.NewHostnameStatus(network.NamespaceName, network.HostnameID), view.Hostname))
	}
	if !reflect.DeepEqual(view, s.host.State().Network) {
		s.host.Update(func(state *host.State) { state.Network = view })
	}
	return nil
}

// readAddresses publishes every address on the links, and returns those that others can reach.
func (s *stack) readAddresses(links links) ([]netip.Prefix, error) {
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_ALL)
	if err != nil {
		return nil, err
	}
	var (
		statuses []resource.Resource
		routed   []netip.Prefix
	)
	for _, address := range addresses {
		prefix, name := prefixOf(address), links.nameOf(address.LinkIndex)
		spec := network.AddressStatusSpec{
			Address: prefix, LinkIndex: uint32(address.LinkIndex), LinkName: name, Family: nethelpers.FamilyInet6,
			Scope: nethelpers.Scope(address.Scope), Flags: nethelpers.AddressFlags(address.Flags),
		}
		if prefix.Addr().Is4() {
			spec.Family, spec.Local = nethelpers.FamilyInet4, prefix.Addr()
		}
		statuses = append(statuses, host.Filled(network.NewAddressStatus(network.NamespaceName, network.AddressID(name, prefix)), spec))
		if prefix.Addr().IsGlobalUnicast() {
			routed = append(routed, prefix)
		}
	}
	s.host.Resources.Replace(network.NewAddressStatus(network.NamespaceName, ""), statuses)
	return sorted(routed), nil
}

// publishAddresses publishes a list of node addresses, and returns those outside Kubernetes's own ranges.
func (s *stack) publishAddresses(id string, all []netip.Prefix, cfg config.Provider) []netip.Addr {
	s.host.Resources.Put(nodeAddress(id, all))
	if cfg == nil {
		return xslices.Map(all, netip.Prefix.Addr)
	}
	ranges := slices.Concat(cfg.Cluster().Network().PodCIDRs(), cfg.Cluster().Network().ServiceCIDRs())
	outside := xslices.Filter(all, func(address netip.Prefix) bool {
		return !slices.ContainsFunc(ranges, func(cidr string) bool {
			prefix, err := netip.ParsePrefix(cidr)
			return err == nil && prefix.Contains(address.Addr())
		})
	})
	s.host.Resources.Put(nodeAddress(network.FilteredNodeAddressID(id, k8s.NodeAddressFilterNoK8s), outside))
	return xslices.Map(outside, netip.Prefix.Addr)
}

func (s *stack) hostname(cfg config.Provider, routed []netip.Prefix) network.HostnameStatusSpec {
	name, auto := s.host.Spec.Hostname, nethelpers.AutoHostnameKindAddr
	if cfg != nil && cfg.NetworkHostnameConfig() != nil {
		auto = cfg.NetworkHostnameConfig().AutoHostname()
		if configured := cfg.NetworkHostnameConfig().Hostname(); configured != "" {
			name = configured
		}
	}
	switch {
	case name != "":
	case auto == nethelpers.AutoHostnameKindStable:
		sum := sha256.Sum256([]byte(s.nodeID))
		digits := new(big.Int).SetBytes(sum[:]).Text(36)
		name = "talos-" + digits[1:4] + "-" + digits[4:7]
	case auto == nethelpers.AutoHostnameKindAddr && len(routed) > 0:
		name = "talos-" + strings.NewReplacer(".", "-", ":", "").Replace(routed[0].Addr().String())
	}
	short, domain, _ := strings.Cut(name, ".")
	return network.HostnameStatusSpec{Hostname: short, Domainname: domain}
}

func nodeAddress(id string, addresses []netip.Prefix) *network.NodeAddress {
	return host.Filled(network.NewNodeAddress(network.NamespaceName, id), network.NodeAddressSpec{Addresses: addresses})
}

func sorted(lists ...[]netip.Prefix) []netip.Prefix {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return slices.CompactFunc(all, func(a, b netip.Prefix) bool { return a.Addr() == b.Addr() })
}

func hostPrefix(address netip.Addr) netip.Prefix {
	return netip.PrefixFrom(address, address.BitLen())
}

func prefixOf(address netlink.Addr) netip.Prefix {
	ip, _ := netip.AddrFromSlice(address.IP)
	bits, _ := address.Mask.Size()
	return netip.PrefixFrom(ip.Unmap(), bits)
}
