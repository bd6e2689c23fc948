// Package ingress_test follows one control-plane ingress on the lab's OpenStack through every change of mode.
package ingress_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestMain(m *testing.M) {
	lab.Main(m, stack.Tools(openstack.Services, openstack.Plugin, tools.KubernetesPlugin)...)
}

// The example's.
const (
	dnsName   = "admin.example.com"
	namespace = "control-plane-ingress"
)

var (
	nodeRange = netip.MustParsePrefix("10.0.0.0/22")
	firstVIP  = netip.MustParseAddr("10.0.3.200")
	secondVIP = netip.MustParseAddr("10.0.3.201")
)

// TestIngress passes each of the six changes between two modes once.
func TestIngress(t *testing.T) {
	d := newDeployment(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the example as written", d.example},
		{"recorded stacks keep what they have", d.checkRecordings},
		{"the VIP answers from each control plane and no other node", d.moveVIP},
		{"kube-apiserver takes tokens from the url", d.logIn},
		{"vip to nodeAddresses", d.toNamedNodes},
		{"the addresses follow the control planes", d.scaleIn},
		{"nodeAddresses to external", d.toBalancerAddress},
		{"external to vip", d.toPrivateVIP},
		{"vip to external", d.toBalancerName},
		{"external to nodeAddresses", d.toUnnamedNodes},
		{"nodeAddresses to vip", d.toPublicVIP},
		{"an address in use is refused", d.takeNodeAddress},
		{"naming the allocated floating IP is refused", d.pinFloatingIP},
		{"the address changes", d.changeAddress},
		{"removal", d.remove},
	} {
		// Each step sets every input of the ingress, so it can follow a failed one.
		if !t.Run(step.name, step.run) && d.clients == nil {
			return
		}
	}
}

func (d *deployment) example(t *testing.T) {
	d.Up(t)
	d.clients = d.Cluster(t)
	d.births = d.lives(t)
	d.observe(t)
	assert.Len(t, d.births, 4)
	d.assertOutputs(t, "https://"+dnsName, firstVIP.String())
	d.assertVIP(t, firstVIP, 2)
	d.assertCertificate(t, dnsName, firstVIP.String())
	d.assertOpen(t, 443, "198.51.100.0/24")
	d.RequireNoLeaks(t)
}

// checkRecordings names the external network, whose id differs from lab to lab.
func (d *deployment) checkRecordings(t *testing.T) {
	d.CheckRecordings(t, "control-plane-ingress", d.cloud.ExternalNetworkIDs(t))
}

func (d *deployment) toNamedNodes(t *testing.T) {
	authority := d.outputs.CACertificate
	d.change(t, netip.Addr{}, `mode: nodeAddresses, dnsName: "${host}", allowedCidrs: [198.51.100.7], `+exampleAuthority)
	assert.Equal(t, authority, d.outputs.CACertificate)
	d.assertNamedNodes(t, "cp-1", "cp-2", "cp-3")
	d.assertOpen(t, 443, "198.51.100.7/32")
}

func (d *deployment) scaleIn(t *testing.T) {
	d.SetInput(t, "controlPlanes.0.count", "1")
	d.Up(t, "--skip-preview")
	d.births = d.lives(t)
	d.observe(t)
	d.assertNamedNodes(t, "cp-1")
}

func (d *deployment) assertNamedNodes(t *testing.T, nodes ...string) {
	private, public := d.addresses(t, nodes...)
	d.assertOutputs(t, "https://"+dnsName, public...)
	d.assertOnEveryControlPlane(t, 443)
	d.assertCertificate(t, append(append(private, public...), dnsName)...)
	for i, node := range nodes {
		d.serve(t, node, 443)
		d.assertServedBy(t, netip.AddrPortFrom(netip.MustParseAddr(public[i]), 443), node)
	}
	d.assertStrangerShutOut(t, netip.AddrPortFrom(netip.MustParseAddr(public[0]), 443))
}

func (d *deployment) toBalancerAddress(t *testing.T) {
	d.change(t, netip.Addr{}, "mode: external, address: 192.0.2.10, hostPort: 8443, allowedCidrs: [198.51.100.7]")
	d.ownAuthority = d.outputs.CACertificate
	private, public := d.addresses(t, "cp-1")
	d.assertOutputs(t, "https://192.0.2.10", "192.0.2.10")
	d.assertOnEveryControlPlane(t, 8443)
	d.assertCertificate(t, "192.0.2.10", private[0], public[0])
	d.assertOpen(t, 8443, "198.51.100.7/32")
}

func (d *deployment) toPrivateVIP(t *testing.T) {
	d.change(t, secondVIP, "mode: vip, allowedCidrs: [198.51.100.7]")
	d.assertOutputs(t, "https://"+secondVIP.String(), secondVIP.String())
	d.assertVIP(t, secondVIP, 1)
	d.assertCertificate(t, secondVIP.String())
	d.assertOpen(t, 443, "198.51.100.7/32")
}

func (d *deployment) toBalancerName(t *testing.T) {
	d.change(t, netip.Addr{}, `mode: external, address: LB.example.net., extraSans: ["*.apps.example.net"], port: 8443, allowedCidrs: [198.51.100.7]`)
	private, public := d.addresses(t, "cp-1")
	d.assertOutputs(t, "https://lb.example.net:8443", "lb.example.net")
	d.assertOnEveryControlPlane(t, 8443)
	d.assertCertificate(t, "lb.example.net", "*.apps.example.net", private[0], public[0])
}

func (d *deployment) toUnnamedNodes(t *testing.T) {
	result := d.change(t, netip.Addr{}, "mode: nodeAddresses, allowedCidrs: [198.51.100.7]")
	assert.Contains(t, result.Warnings(), "the output url is empty")
	private, public := d.addresses(t, "cp-1")
	d.assertOutputs(t, "", public...)
	d.assertOnEveryControlPlane(t, 443)
	d.assertCertificate(t, private[0], public[0])
}

const publicVIP = "mode: vip, public: true, allowedCidrs: [198.51.100.7]"

func (d *deployment) toPublicVIP(t *testing.T) {
	d.change(t, firstVIP, publicVIP)
	d.assertPublicVIP(t, firstVIP)
}

func (d *deployment) takeNodeAddress(t *testing.T) {
	private, _ := d.addresses(t, "general-1")
	d.SetInput(t, "openstack.controlPlaneIngressVip", "%s", private[0])
	refusal := d.Fails(t, "preview").Errors()
	assert.Contains(t, refusal, "openstack.controlPlaneIngressVip: "+private[0]+" is in use by the port cluster-general-1")
	assert.Contains(t, refusal, "mode nodeAddresses")
}

func (d *deployment) pinFloatingIP(t *testing.T) {
	allocated := d.floatingIPOf(t, firstVIP)
	d.SetInput(t, "openstack.controlPlaneIngressVip", "%s", firstVIP)
	d.Set(t, "resources.ingress.properties.floatingIp", "%s", allocated)
	assert.Contains(t, d.Fails(t, "preview").Errors(), "floatingIp: "+allocated.String()+" is the address that public allocated")
}

func (d *deployment) changeAddress(t *testing.T) {
	url := d.outputs.URL
	d.change(t, secondVIP, publicVIP)
	d.assertPublicVIP(t, secondVIP)
	assert.Equal(t, url, d.outputs.URL, "the floating IP stays")
	assert.Equal(t, d.ownAuthority, d.outputs.CACertificate, "the ingress's own authority has outlived five changes")
	d.Preview(t, "--refresh", "--expect-no-changes")
}

func (d *deployment) assertPublicVIP(t *testing.T, vip netip.Addr) {
	public := d.floatingIPOf(t, vip)
	require.True(t, public.IsValid(), "the VIP has no floating IP")
	d.assertOutputs(t, "https://"+public.String(), public.String())
	d.assertVIP(t, vip, 1)
	d.assertCertificate(t, public.String(), vip.String())
	d.serve(t, "cp-1", 443)
	d.announce(t, "cp-1", vip)
	d.assertServedBy(t, netip.AddrPortFrom(public, 443), "cp-1")
	d.assertStrangerShutOut(t, netip.AddrPortFrom(public, 443))
}

func (d *deployment) remove(t *testing.T) {
	floatingIPs := len(all(t, d.cloud.API.FloatingIPs))
	d.SetInput(t, "openstack.controlPlaneIngressVip", "null")
	d.Set(t, "resources.ingress", "null")
	d.Set(t, "outputs", "null")
	d.Up(t, "--skip-preview")
	assert.Equal(t, d.births, d.lives(t), "a machine was replaced, rebooted or configured anew")
	assert.NotContains(t, d.clients.MustKubectl(t, "get", "namespaces,ingressclasses,crds", "-o", "name"), "control-plane")
	d.assertNoMetalLB(t)
	d.assertReserved(t, netip.Addr{})
	assert.Empty(t, d.openings(t))
	assert.Len(t, all(t, d.cloud.API.FloatingIPs), floatingIPs-1)
}
