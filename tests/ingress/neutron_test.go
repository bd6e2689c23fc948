package ingress_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
)

// addresses returns the nodes' own, and their floating IPs.
func (d *deployment) addresses(t *testing.T, nodes ...string) (private, public []string) {
	ports := all(t, d.cloud.API.Ports)
	for _, node := range nodes {
		i := slices.IndexFunc(ports, func(port api.Port) bool { return port.Name == hostPrefix+node })
		require.GreaterOrEqual(t, i, 0, "%s has no port", node)
		address := ports[i].FixedIPs[0].Address
		private, public = append(private, address.String()), append(public, d.floatingIPOf(t, address).String())
	}
	return private, public
}

// floatingIPOf returns the zero address if there is none.
func (d *deployment) floatingIPOf(t *testing.T, fixed netip.Addr) netip.Addr {
	for _, floating := range all(t, d.cloud.API.FloatingIPs) {
		if floating.Fixed == fixed {
			return floating.Address
		}
	}
	return netip.Addr{}
}

// assertReserved checks the VIP's port, and the address pairs of every port. The zero address stands for no VIP.
func (d *deployment) assertReserved(t *testing.T, vip netip.Addr) {
	t.Helper()
	var wanted, reserved, endpoint []netip.Addr
	if vip.IsValid() {
		wanted = append(wanted, vip)
	}
	ports := all(t, d.cloud.API.Ports)
	for _, port := range ports {
		switch {
		case port.Name == hostPrefix+"ingress":
			reserved = append(reserved, port.FixedIPs[0].Address)
			assert.Empty(t, port.DeviceID)
		case port.DeviceOwner == "":
			endpoint = append(endpoint, port.FixedIPs[0].Address)
		}
	}
	assert.Equal(t, wanted, reserved)
	assert.Len(t, endpoint, 1, "the ports that no device uses, but for the ingress's")

	for _, port := range ports {
		var pairs []netip.Addr
		for _, pair := range port.AddressPairs {
			assert.True(t, pair.Range.IsSingleIP())
			pairs = append(pairs, pair.Range.Addr())
		}
		if strings.HasPrefix(port.Name, hostPrefix+"cp-") {
			assert.True(t, port.PortSecurity)
			assert.ElementsMatch(t, slices.Concat(endpoint, wanted), pairs, port.Name)
		} else {
			assert.Empty(t, pairs, port.Name)
		}
	}
}

// openings describes the rules of all groups on the ports that the ingress has used.
func (d *deployment) openings(t *testing.T) (described []string) {
	groups, names := all(t, d.cloud.API.SecurityGroups), map[string]string{}
	for _, group := range groups {
		names[group.ID] = strings.TrimPrefix(group.Name, hostPrefix)
	}
	for _, group := range groups {
		for _, rule := range group.Rules {
			from := names[rule.RemoteGroup]
			if from == "" {
				from = rule.Remote.String()
			}
			if slices.Contains([]uint16{443, 8443, 7946}, rule.FirstPort) {
				described = append(described, fmt.Sprintf("%s to %s %s/%d", from, names[group.ID], rule.Protocol, rule.LastPort))
			}
		}
	}
	return described
}

// assertOpen checks that the one port is open, to the one range and the nodes.
func (d *deployment) assertOpen(t *testing.T, port int, allowed string) {
	t.Helper()
	var wanted []string
	for _, from := range []string{allowed, "controlplane", "worker"} {
		wanted = append(wanted, fmt.Sprintf("%s to controlplane tcp/%d", from, port))
	}
	if len(d.installed.services) > 0 {
		wanted = append(wanted, "controlplane to controlplane tcp/7946", "controlplane to controlplane udp/7946")
	}
	assert.ElementsMatch(t, wanted, d.openings(t))
}
