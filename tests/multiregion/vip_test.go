package multiregion_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// assertVIPs checks which VIP each worker is set to, that it does connect there, and that a control plane of the VIP's
// region answers.
func (d *deployment) assertVIPs(t *testing.T, want map[string]string) {
	for name, text := range want {
		n, vip := d.nodes[name], netip.MustParseAddr(text)
		assert.Equal(t, text, d.clients.KubePrismHosts(t, n.local.ipv4.String())[0], name)
		lab.Eventually(t, patience, name+" to connect to "+text, func() error {
			peers, err := n.machine.Namespace().Peers(t.Context(), kubernetesPort)
			if err == nil && !slices.Contains(peers, vip) {
				err = fmt.Errorf("it has reached %v", peers)
			}
			return err
		})
		assert.Equal(t, []string{map[string]string{vipOne: regions[0], vipTwo: regions[1]}[text]}, d.regionsHolding(t, text))
	}
}

// regionsHolding returns the region of each machine that has a VIP now.
func (d *deployment) regionsHolding(t *testing.T, vip string) (holders []string) {
	for _, n := range d.nodes {
		if n.count(t, machine.VIPAcquired, vip) > n.count(t, machine.VIPReleased, vip) {
			holders = append(holders, n.region)
		}
	}
	return holders
}

func (n node) count(t *testing.T, kind machine.EventKind, detail string) int {
	journal, err := n.machine.Journal()
	require.NoError(t, err)
	return len(slices.DeleteFunc(journal, func(e machine.Event) bool { return e.Kind != kind || e.Detail != detail }))
}

func (d *deployment) assertUndisturbed(t *testing.T, earlier map[string]node) {
	assert.NotContains(t, d.nodes, "prod-cp-one-3")
	for name, n := range d.nodes {
		if name != laterControlPlane {
			assert.Equal(t, earlier[name].server.ID, n.server.ID, name)
			assert.Equal(t, earlier[name].local.addresses(), n.local.addresses(), name)
			assert.Equal(t, earlier[name].public.addresses(), n.public.addresses(), name)
			assert.Equal(t, 1, n.count(t, machine.Running, ""), "boots of %s", name)
		}
	}
}

// callKubePrism makes a new connection to the Kubernetes API, the way that a node's kubelet and CNI do.
func (d *deployment) callKubePrism(name string) error {
	_, err := d.clients.From(d.nodes[name].machine.Namespace()).Kubectl("--server", "https://127.0.0.1:7445", "get", "namespace", "default")
	return err
}

func (d *deployment) testFailover(t *testing.T) {
	require.NoError(t, d.nodes[laterControlPlane].machine.PowerOff())
	lost := time.Now()
	require.Error(t, dial(d.nodes[appsTwo].machine.Namespace(), netip.MustParseAddr(vipTwo), kubernetesPort), "the VIP is still there")

	lab.Eventually(t, patience, "the worker to renew its lease", func() error {
		text, err := d.clients.Kubectl("-n", "kube-node-lease", "get", "lease", appsTwo, "-o", "jsonpath={.spec.renewTime}")
		if err != nil {
			return err
		}
		renewed, err := time.Parse(time.RFC3339, text)
		if err == nil && renewed.Before(lost) {
			err = fmt.Errorf("it last did at %s", text)
		}
		return err
	})
	lab.Eventually(t, patience, "a new connection from the worker", func() error { return d.callKubePrism(appsTwo) })
}

// testFailoverNeedsDiscovery does by hand what the package refuses in a patch. It follows testFailover.
func (d *deployment) testFailoverNeedsDiscovery(t *testing.T) {
	d.talosctl(t, appsTwo, "patch", "machineconfig", "--mode=no-reboot", "-p", "cluster: {discovery: {enabled: false}}")
	lab.Eventually(t, patience, "the worker to know only its region's VIP", func() error {
		if hosts := d.clients.KubePrismHosts(t, d.nodes[appsTwo].local.ipv4.String()); !slices.Equal(hosts, []string{vipTwo}) {
			return fmt.Errorf("it knows %v", hosts)
		}
		return nil
	})
	assert.Error(t, d.callKubePrism(appsTwo))
	assert.NoError(t, d.callKubePrism(appsOne))
}
