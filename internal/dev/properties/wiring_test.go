package properties_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/hatalos/pulumi-hatalos/components"
)

// These properties each rule out a way in which other tools have failed. See docs/known-failures.md.

// waitsFor follows dependencies to any depth.
func (d *deployment) waitsFor(r *registered) map[string]bool {
	seen := map[string]bool{}
	for queue := slices.Clone(r.Dependencies); len(queue) > 0; queue = queue[1:] {
		if next := d.resources[queue[0]]; !seen[queue[0]] && next != nil {
			seen[queue[0]], queue = true, append(queue, next.Dependencies...)
		}
	}
	return seen
}

// vips are the addresses that the control planes share, by their configs.
func vips(nodes []node) (shared []string) {
	for _, n := range nodes {
		shared = append(shared, n.vips()...)
	}
	return shared
}

func (n node) vips() (shared []string) {
	for _, document := range n.config.NetworkVirtualIPConfigs() {
		shared = append(shared, document.VIP().String())
	}
	for _, device := range n.config.Machine().Network().Devices() {
		if device.VIPConfig() != nil {
			shared = append(shared, device.VIPConfig().IP())
		}
	}
	return shared
}

func TestHealthChecksAreTCP(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		assert.Len(t, d.all("Monitor"), len(d.all("Pool")))
		for _, r := range d.all("Monitor", "TargetGroup", "LoadBalancer") {
			if check := r.Inputs.object("healthCheck"); check != nil || r.kind() != "LoadBalancer" {
				assert.Regexp(t, `^TCP(:\d+)?$`, r.Inputs.text("type")+check.text("protocol")+check.text("target"), r.id())
			}
		}
	})
}

func TestAFloatingIPWaitsForTheRouter(t *testing.T) {
	forEachClusterOn(t, openstack, func(t *rapid.T, d *deployment) {
		for _, r := range d.all("FloatingIp", "FloatingIpAssociate") {
			for _, fixed := range d.state(r.Inputs.text("portId")).objects("fixedIps") {
				for _, link := range d.all("RouterInterface") {
					if link.Inputs["subnetId"] == fixed["subnetId"] {
						assert.Contains(t, d.waitsFor(r), link.id(), r.id())
					}
				}
			}
		}
	})
}

func TestNodesUseTheInternalEndpoint(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		for _, n := range d.nodes(t) {
			for _, host := range n.endpointHosts() {
				assert.True(t, d.linkWith(host) != nil || slices.Contains(vips(d.nodes(t)), host) || d.program.object("endpoint")["kind"] == "dns" ||
					slices.ContainsFunc(d.all("LoadBalancer"), func(r *registered) bool {
						return r.State["vipAddress"] == host || r.State["dnsName"] == host && r.State["internal"] == true
					}),
					"%s calls %s", n.Name, host)
			}
		}
	})
}

func TestAWorkerBehindAVIPKnowsEveryControlPlane(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		nodes := d.nodes(t)
		ways := vips(nodes)
		if len(ways) == 0 || d.program.object("openstack")["regions"] != nil {
			return
		}
		for _, n := range nodes {
			if n.controlPlane() {
				ways = append(ways, n.Address)
			}
		}
		for _, n := range nodes {
			if !n.controlPlane() {
				assert.Subset(t, n.endpointHosts(), ways, n.Name)
			}
		}
	})
}

func TestAllowListsChangeBeforeTheNodesAreCalled(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		earlier := d.waitsFor(d.resources["Rollout prod.rollout"])
		for _, g := range d.gates() {
			// An add-on's ports open with the add-on.
			forAddon := strings.Contains(g.id, "ingress-") || strings.Contains(g.id, "node-ports-")
			assert.True(t, earlier[g.id] || forAddon, "Rollout does not wait for %s", g.id)
		}
	})
}

func TestNeutronLetsAControlPlaneUseItsVIP(t *testing.T) {
	forEachClusterOn(t, openstack, func(t *rapid.T, d *deployment) {
		for _, n := range d.nodes(t) {
			assert.Equal(t, n.controlPlane() && d.program.object("endpoint")["kind"] == "vip", len(n.vips()) > 0, n.Name)
			port := d.linkWith(n.Address)
			for _, vip := range n.vips() {
				assert.NotNil(t, d.linkWith(vip), "no port reserves %s", vip)
				assert.True(t, port["portSecurityEnabled"] == false ||
					slices.ContainsFunc(port.objects("allowedAddressPairs"), func(pair object) bool { return pair["ipAddress"] == vip }), n.Name)
				assert.Contains(t, n.text, port.text("macAddress"), "a link's name depends on the image")
			}
		}
	})
}

func TestEachRegionsVIPIsItsOwnAndNoNodes(t *testing.T) {
	forEachClusterOn(t, regions, func(t *rapid.T, d *deployment) {
		nodes, regionOf := d.nodes(t), map[string]string{}
		for _, n := range nodes {
			if !n.controlPlane() {
				continue
			}
			vip := n.config.Cluster().Endpoint().Hostname()
			assert.Equal(t, []string{vip}, n.vips(), n.Name)
			assert.Contains(t, []string{"", n.Region}, regionOf[vip], "%s is in two regions", vip)
			regionOf[vip] = n.Region
			for _, subnet := range d.all("Subnet") {
				for _, pool := range subnet.Inputs.objects("allocationPools") {
					first, last, address := netip.MustParseAddr(pool.text("start")), netip.MustParseAddr(pool.text("end")), netip.MustParseAddr(vip)
					assert.True(t, address.Less(first) || last.Less(address), "%s may give %s to a node", subnet.Name, vip)
				}
			}
		}
	})
}

func TestAVIPIsNeverATalosEndpoint(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		endpoints := await[components.Endpoints](t, d.cluster().Endpoints)
		if _, err := netip.ParseAddr(hostOf(t, endpoints.Kubernetes.Internal)); err != nil || len(d.all("LoadBalancer")) > 0 {
			return
		}
		shared := append(vips(d.nodes(t)), hostOf(t, endpoints.Kubernetes.Internal))
		if !d.regional() { // there, people call a control plane's own address
			shared = append(shared, hostOf(t, endpoints.Kubernetes.External))
		}
		for _, host := range slices.Concat(endpoints.Talos.Internal, endpoints.Talos.External) {
			assert.NotContains(t, shared, host)
		}
	})
}

func TestNoLinkDocumentResetsTheMTU(t *testing.T) {
	forEachCloudCluster(t, func(t *rapid.T, d *deployment) {
		for _, n := range d.nodes(t) {
			for _, document := range n.config.Documents() {
				if link, isLink := document.(*network.LinkConfigV1Alpha1); isLink {
					assert.NotZero(t, link.LinkMTU, n.Name)
				}
			}
			for _, device := range n.config.Machine().Network().Devices() {
				assert.Contains(t, []int{0, 1400, 1450, 9000}, device.MTU(), n.Name)
			}
		}
	})
}

func TestGuardHoldsTheAddressThatNodesCall(t *testing.T) {
	forEachCluster(t, clustersPerPlatform, func(t *rapid.T, d *deployment) {
		frozen, endpoint := d.resources["Guard prod.guard"].Inputs.object("frozen"), d.program.object("endpoint")
		assert.Contains(t, frozen, "endpoint.kind")
		assert.Contains(t, frozen, "endpoint.kubernetesPort")
		if endpoint["vip"] != nil {
			assert.Equal(t, endpoint["vip"], frozen.object("endpoint.vip")["value"])
		}
		if endpoint["kind"] == "dns" {
			assert.Equal(t, strings.ToLower(endpoint.text("dnsName")), frozen.object("endpoint.dnsName")["value"])
		}
	})
}
