package machineconfig_test

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// secondRegionsControlPlane is an index of the nodes of plantest.RegionalRequest.
const secondRegionsControlPlane = 2

func renderInRegion(t *testing.T, req plan.Request, i int) (string, error) {
	planned := plantest.Build(t, req, plantest.Regional())
	c := machineconfig.Cluster{
		Plan: planned, Contract: talosversion.ContractFor(planned.Talos), Secrets: machineconfig.StandInSecrets(), Schematic: machineconfig.EmptySchematic,
		Endpoint: machineconfig.Endpoint{URL: "https://172.16.0.5:6443", SANs: []string{"172.16.0.5", "172.16.16.5"}, VIP: netip.MustParseAddr("172.16.0.5")},
	}
	node := machineconfig.Node{
		Plan: planned.Nodes[i], Link: machineconfig.Link{MAC: "fa:16:3e:12:34:56", MTU: 9000}, PublicIPv6Address: netip.MustParseAddr("2001:db8:2::7"),
	}
	placement := node.Plan.Pool.Placement
	ipv4 := placement.Subnets[0].V.Addr().As4()
	ipv4[3] = 10
	node.Address, node.IPv6Address = netip.AddrFrom4(ipv4), placement.Subnets[1].V.Addr().Next()
	if placement.Public {
		node.PublicAddress = netip.MustParseAddr("203.0.113.7")
	}
	return c.Render(node)
}

// Links are written in one form before contract 1.12, and in another since.
func TestGoldenRegionalConfigs(t *testing.T) {
	for _, minor := range []int{11, 12} {
		req := plantest.RegionalRequest()
		req.TalosVersion = fmt.Sprintf("v1.%d.5", minor)
		for role, i := range map[string]int{"controlplane": secondRegionsControlPlane, "worker": worker} {
			got, err := renderInRegion(t, req, i)
			require.NoError(t, err)
			assertGolden(t, fmt.Sprintf("testdata/v1.%d-regional-%s.yaml", minor, role), got)
		}
	}
}

func TestFlannelTunnelsOverTheSharedNetworkUnlessTheUserChose(t *testing.T) {
	for patch, want := range map[string][]string{
		"machine: {env: {A: b}}":                  {"--iface-can-reach=172.16.0.1"},
		"cluster: {network: {cni: {name: none}}}": nil,
		"cluster: {network: {cni: {name: flannel, flannel: {extraArgs: [--iface=eth1]}}}}": {"--iface=eth1"},
	} {
		req := plantest.RegionalRequest()
		req.Patches = input.ListOf(patch)
		text, err := renderInRegion(t, req, controlPlane)
		require.NoError(t, err)
		assert.Equal(t, want, parse(t, text).Cluster().Network().CNI().Flannel().ExtraArgs(), patch)
	}
}

func TestPatchesCannotTakeAwayWhatRegionsNeed(t *testing.T) {
	const noDiscovery = "cluster: {discovery: {enabled: false}}"
	req := plantest.RegionalRequest()
	for patch, want := range map[string]string{
		noDiscovery: "turns off the discovery service or KubePrism",
		"cluster: {discovery: {registries: {service: {disabled: true}}}}": "turns off the discovery service or KubePrism",
		"machine: {features: {kubePrism: {enabled: false}}}":              "KubePrism",
		"machine: {nodeLabels: {topology.kubernetes.io/region: GRA1}}":    "comes from the pool's region",
	} {
		req.Patches = input.ListOf(patch)
		_, err := renderInRegion(t, req, worker)
		assert.ErrorContains(t, err, want, patch)
	}

	req.Patches, req.ControlPlanes[1].Region = input.ListOf(noDiscovery), "GRA7"
	_, err := renderInRegion(t, req, worker)
	assert.NoError(t, err, "with one VIP there is no other to find")
}

func TestAnotherRegionsVIPLeavesEtcdAlone(t *testing.T) {
	req := plantest.RegionalRequest()
	for _, region := range []string{"GRA7", "GRA9"} {
		req.ControlPlanes[1].Region = region
		text, err := renderInRegion(t, req, controlPlane)
		require.NoError(t, err)
		assert.Equal(t, []string{"172.16.0.0/16", "!172.16.0.5/32"}, parse(t, text).Cluster().Etcd().AdvertisedSubnets())
	}
}
