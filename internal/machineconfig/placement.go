package machineconfig

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// localLinkAlias is the name of the link on the regions' shared network, on contract 1.12.
const localLinkAlias = "local0"

// seenFrom gives a placed node the endpoint that it calls. Its address filters leave out that VIP alone, the only
// one that it can hold: a change to etcd's filter for each new region would reboot every control plane.
func (c Cluster) seenFrom(node Node) Cluster {
	if placement := node.Plan.Pool.Placement; placement != nil && placement.VIP.V.IsValid() {
		c.Endpoint.VIP = placement.VIP.V
		c.Endpoint.URL = "https://" + netip.AddrPortFrom(c.Endpoint.VIP, plan.KubernetesPort).String()
	}
	return c
}

// localLink is a node's link on the shared network. Its other link, the public one, is left to the platform.
type localLink struct {
	Link

	addresses []netip.Prefix
	// neighbours are the whole node ranges: every region's subnets are on this one wire, and need no gateway.
	neighbours []netip.Prefix
	// gateway is valid on a private node, and vip on a control plane.
	gateway, vip netip.Addr
}

func (c Cluster) localLinkOf(node Node) localLink {
	placement := node.Plan.Pool.Placement
	link := localLink{Link: node.Link, gateway: placement.Gateway.V, neighbours: c.Plan.Network.Nodes.Known()}
	for _, subnet := range placement.Subnets {
		address := node.Address
		if subnet.V.Addr().Is6() {
			address = node.IPv6Address
		}
		if !subnet.Unknown && address.IsValid() {
			link.addresses = append(link.addresses, netip.PrefixFrom(address, subnet.V.Bits()))
		}
	}
	if c.sharesVIP(node) {
		link.vip = c.Endpoint.VIP
	}
	return link
}

// withLocalLink comes after the user's patches, which decide the CNI.
func (c Cluster) withLocalLink(cfg config.Provider, node Node) (config.Provider, error) {
	link, hasDocuments := c.localLinkOf(node), takesLinkDocuments(cfg)
	pinFlannel := node.Plan.Pool.Role == plan.ControlPlane && len(link.neighbours) > 0 && flannelPicksItsLink(cfg)
	cfg, err := cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		if pinFlannel {
			addFlannelArg(raw.ClusterConfig, "--iface-can-reach="+link.neighbours[0].Addr().Next().String())
		}
		if !hasDocuments {
			link.addInterface(raw.MachineConfig)
		}
		return nil
	})
	if err != nil || !hasDocuments {
		return cfg, err
	}
	return link.addDocuments(cfg)
}

// flannelPicksItsLink reports whether Flannel would tunnel over the link with the default route, which on a public node
// is the firewalled one.
func flannelPicksItsLink(cfg config.Provider) bool {
	cni := cfg.Cluster().Network().CNI()
	return cni.Name() == constants.FlannelCNI &&
		!slices.ContainsFunc(cni.Flannel().ExtraArgs(), func(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-"), "iface") })
}

func addFlannelArg(cluster *v1alpha1.ClusterConfig, arg string) {
	settings := cluster.ClusterNetwork
	if settings.CNI == nil {
		settings.CNI = &v1alpha1.CNIConfig{CNIName: constants.FlannelCNI}
	}
	if settings.CNI.CNIFlannel == nil {
		settings.CNI.CNIFlannel = &v1alpha1.FlannelCNIConfig{}
	}
	settings.CNI.CNIFlannel.FlanneldExtraArgs = append(settings.CNI.CNIFlannel.FlanneldExtraArgs, arg)
}

func (l localLink) addDocuments(cfg config.Provider) (config.Provider, error) {
	alias, err := aliasByMAC(localLinkAlias, l.MAC)
	if err != nil {
		return nil, err
	}
	settings := network.NewLinkConfigV1Alpha1(localLinkAlias)
	settings.LinkUp, settings.LinkMTU = new(true), uint32(l.MTU) //nolint:gosec // An MTU is small.
	for _, address := range l.addresses {
		settings.LinkAddresses = append(settings.LinkAddresses, network.AddressConfig{AddressAddress: address})
	}
	for _, neighbours := range l.neighbours {
		settings.LinkRoutes = append(settings.LinkRoutes, network.RouteConfig{RouteDestination: network.Prefix{Prefix: neighbours}})
	}
	if l.gateway.IsValid() {
		settings.LinkRoutes = append(settings.LinkRoutes, network.RouteConfig{RouteGateway: network.Addr{Addr: l.gateway}})
	}
	documents := append(slices.Clone(cfg.Documents()), alias, settings)
	if l.vip.IsValid() {
		shared := network.NewLayer2VIPConfigV1Alpha1(l.vip.String())
		shared.LinkName = localLinkAlias
		documents = append(documents, shared)
	}
	return container.New(documents...)
}

func (l localLink) addInterface(machine *v1alpha1.MachineConfig) {
	device := &v1alpha1.Device{
		DeviceSelector:  &v1alpha1.NetworkDeviceSelector{NetworkDeviceHardwareAddress: l.MAC},
		DeviceAddresses: texts(l.addresses),
		DeviceMTU:       l.MTU,
	}
	for _, neighbours := range l.neighbours {
		device.DeviceRoutes = append(device.DeviceRoutes, &v1alpha1.Route{RouteNetwork: neighbours.String()})
	}
	if l.gateway.IsValid() {
		device.DeviceRoutes = append(device.DeviceRoutes, &v1alpha1.Route{RouteNetwork: "0.0.0.0/0", RouteGateway: l.gateway.String()})
	}
	if l.vip.IsValid() {
		device.DeviceVIPConfig = &v1alpha1.DeviceVIPConfig{SharedIP: l.vip.String()}
	}
	devices := &networkSection(machine).NetworkInterfaces //nolint:staticcheck // the only form before contract 1.12
	*devices = append(*devices, device)
}

// undoneForPlacement returns what the patches took away that a placed node depends on.
func (c Cluster) undoneForPlacement(patched config.Provider, node Node) []fault {
	placement := node.Plan.Pool.Placement
	if placement == nil {
		return nil
	}
	var faults []fault
	if patched.Machine().NodeLabels()[plan.RegionLabel] != placement.Region {
		faults = append(faults, fault{text: "it changes the label " + plan.RegionLabel + ", which comes from the pool's region; remove that setting"})
	}
	discovery := patched.Cluster().Discovery()
	findsOthers := discovery.Enabled() && discovery.Registries().Service().Enabled() && patched.Machine().Features().KubePrism().Enabled()
	if placement.SeveralVIPs && !findsOthers {
		faults = append(faults, fault{text: "it turns off the discovery service or KubePrism, through which a node reaches the control planes " +
			"of other regions; leave both on. cluster.discovery.registries.service.endpoint may name a service of your own"})
	}
	return faults
}
