package node_test

import (
	"bytes"
	"compress/gzip"
	"net/netip"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

// These are the negative controls: mistakes that hurt on Talos must hurt in the lab.

// TestNodeCertificates reaches a node by an address that is on none of its links, as through a floating IP.
func TestNodeCertificates(t *testing.T) {
	t.Parallel()
	const floating = "10.71.0.200"
	r := newRack(t, "10.71.0.11")
	m := r.launch(t, "10.71.0.11", "cp", r.config(t, "controlplane"))
	require.NoError(t, m.Namespace().IP("route", "add", "local", floating, "dev", "enp1s0"))
	m.WaitForTalosAPI(t)
	r.mustOn(t, m, "bootstrap")
	r.mustOn(t, m, "kubeconfig", r.Kubeconfig)
	awaitServing(t, m)

	talos := func() (string, error) { return r.Talosctl("-e", floating, "-n", m.Address.String(), "version") }
	kubernetes := func() (string, error) {
		return r.Kubectl("--server", "https://"+floating+":6443", "get", "--raw", "/readyz")
	}
	const notInSANs = "x509: certificate is valid for .*, not " + floating
	_, err := talos()
	assert.Regexp(t, notInSANs, err)

	r.mustOn(t, m, "patch", "machineconfig", "--patch", "{machine: {certSANs: ["+floating+"]}}")
	awaitOutput(t, "Server", talos)
	_, err = kubernetes()
	assert.Regexp(t, notInSANs, err, "each API has a list of its own")

	r.mustOn(t, m, "patch", "machineconfig", "--patch", "{cluster: {apiServer: {certSANs: ["+floating+"]}}}")
	awaitOutput(t, "ok", kubernetes)
	assert.Len(t, events(t, m, machine.Booted), 1)

	r.mustOn(t, m, "patch", "machineconfig", "--patch", `{cluster: {apiServer: {extraArgs: {no-such-flag: "1"}}}}`)
	assert.Contains(t, r.crashLog(t, m), "unknown flag: --no-such-flag")
}

// crashLog waits for kube-apiserver to crash-loop, and returns its log.
func (r *rack) crashLog(t *testing.T, m *lab.MetalMachine) string {
	t.Helper()
	awaitOutput(t, "CrashLoopBackOff", func() (string, error) { return r.on(m, "get", "staticpodstatus", "-o", "yaml") })
	id := regexp.MustCompile(`kube-system/kube-apiserver-cp:\S+`).FindString(r.mustOn(t, m, "containers", "-k"))
	return r.mustOn(t, m, "logs", "-k", id)
}

// TestNodeOldTalos pairs Talos 1.9, which checks no Kubernetes version, with one that lacks a flag it passes.
func TestNodeOldTalos(t *testing.T) {
	t.Parallel()
	r := newRack(t, "10.76.0.11", "--talos-version", "v1.9")
	config := r.config(t, "controlplane", "{cluster: {externalCloudProvider: {enabled: true}}}")
	m := r.launch(t, "10.76.0.11", "cp", config, func(spec *machine.Spec) { spec.Image.Version = "v1.9.5" })
	m.WaitForTalosAPI(t)
	r.mustOn(t, m, "bootstrap")
	assert.Contains(t, r.crashLog(t, m), "unknown flag: --cloud-provider")
}

// TestNodeSplitBrain has a VIP on a link that does not exist, so the second node cannot find the first.
func TestNodeSplitBrain(t *testing.T) {
	t.Parallel()
	const vip = "10.72.0.100"
	r := newRack(t, vip)
	config := r.config(t, "controlplane", "{machine: {network: {interfaces: [{interface: eth0, dhcp: true, vip: {ip: "+vip+"}}]}}}")
	machines := []*lab.MetalMachine{r.launch(t, "10.72.0.11", "cp-1", config), r.launch(t, "10.72.0.12", "cp-2", config)}
	for _, m := range machines {
		m.WaitForTalosAPI(t)
		r.mustOn(t, m, "bootstrap")
		awaitEvents(t, m, machine.Running, 1)
	}
	r.MustTalosctl(t, "config", "endpoint", "10.72.0.11")
	assert.Equal(t, []string{"cp-1"}, r.EtcdMembers(t, "10.72.0.11"))
	assert.Equal(t, []string{"cp-2"}, r.EtcdMembers(t, "10.72.0.12"))

	for _, m := range machines {
		awaitServing(t, m)
		assert.NotContains(t, r.mustOn(t, m, "get", "addresses"), vip)
	}
	r.mustOn(t, machines[0], "patch", "machineconfig", "--patch",
		"{machine: {network: {interfaces: [{interface: enp1s0, dhcp: true, vip: {ip: "+vip+"}}]}}}")
	awaitEvents(t, machines[0], machine.VIPAcquired, 1)
	assert.Same(t, machines[0], lab.HolderOf(t, netip.MustParseAddr(vip), machines), "only the link was wrong")
}

// TestNodeRecovery upgrades Kubernetes on a cluster of one, then loses it and restores it from a snapshot.
func TestNodeRecovery(t *testing.T) {
	t.Parallel()
	r := newRack(t, "10.73.0.11", "--config-patch", "{cluster: {externalCloudProvider: {enabled: true}}}")
	m := r.launch(t, "10.73.0.11", "cp", r.config(t, "controlplane"))
	m.WaitForTalosAPI(t)
	r.mustOn(t, m, "bootstrap")
	r.mustOn(t, m, "kubeconfig", r.Kubeconfig)
	awaitOutput(t, "kube-scheduler-cp", func() (string, error) { return r.Kubectl("get", "pods", "-n", "kube-system") })
	assert.Contains(t, r.MustKubectl(t, "get", "node", "cp", "-o", "jsonpath={.spec.taints}"), "uninitialized")

	r.mustOn(t, m, "upgrade-k8s", "--to", "1.34.4")
	assert.Subset(t, events(t, m, machine.ComponentReady),
		[]string{"kube-apiserver v1.34.4", "kube-controller-manager v1.34.4", "kube-scheduler v1.34.4", "kubelet v1.34.4"})
	proxyImage := func() (string, error) {
		return r.Kubectl("get", "daemonset", "-n", "kube-system", "kube-proxy", "-o", "jsonpath={..image}")
	}
	awaitOutput(t, "v1.34.4", proxyImage)

	snapshot := filepath.Join(r.dir, "etcd.snapshot")
	r.mustOn(t, m, "etcd", "snapshot", snapshot)
	require.NoError(t, m.Wipe())
	require.NoError(t, m.Start())
	m.WaitForTalosAPI(t)
	r.mustOn(t, m, "bootstrap", "--recover-from", snapshot)
	// The user data still says 1.34.3, and Talos never updates an object that exists.
	awaitOutput(t, "10-kube-proxy", func() (string, error) { return r.on(m, "get", "manifeststatus", "-o", "yaml") })
	awaitOutput(t, "v1.34.4", proxyImage)
}

func TestNodeFirstBoot(t *testing.T) {
	t.Parallel()
	r := newRack(t, "10.74.0.100")
	config := r.config(t, "controlplane")

	t.Run("gzipped user data and a wrong clock", func(t *testing.T) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write(config)
		require.NoError(t, err)
		require.NoError(t, packer.Close())
		m := r.launch(t, "10.74.0.11", "cp", packed.Bytes(), func(spec *machine.Spec) { spec.Faults.ClockNotInSync = true })
		m.WaitForTalosAPI(t)
		_, err = r.on(m, "bootstrap")
		require.ErrorContains(t, err, "time is not in sync yet")

		require.NoError(t, m.Update(func(spec *machine.Spec) { spec.Faults = machine.Faults{} }))
		awaitOutput(t, "synced: true", func() (string, error) { return r.on(m, "get", "timestatus", "-o", "yaml") })
	})

	for reason, test := range map[string]struct {
		address, talos string
		userData       []byte
	}{
		"unknown keys":   {"10.74.0.12", "v1.12.6", bytes.Replace(config, []byte("machine:"), []byte("mashine:"), 1)},
		"not registered": {"10.74.0.13", "v1.11.5", config},
		"too new":        {"10.74.0.14", "v1.12.6", bytes.ReplaceAll(config, []byte("v1.34.3"), []byte("v1.36.0"))},
	} {
		t.Run("user data refused as "+reason, func(t *testing.T) {
			m := r.launch(t, test.address, "cp", test.userData, func(spec *machine.Spec) { spec.Image.Version = test.talos })
			awaitEvents(t, m, machine.ConfigRejected, 1)
			assert.Contains(t, events(t, m, machine.ConfigRejected)[0], reason)
			_, err := r.on(m, "get", "disks", "--insecure")
			require.ErrorContains(t, err, "connection refused", "there is no falling back to maintenance mode")
		})
	}

	t.Run("a wrong install disk", func(t *testing.T) {
		m := r.Boot(t, "10.74.0.15")[0]
		r.mustOn(t, m, "apply-config", "--insecure", "--file", r.file(t, r.config(t, "worker", "{machine: {install: {disk: /dev/sdz}}}")))
		awaitEvents(t, m, machine.Maintenance, 2)
		assert.Empty(t, events(t, m, machine.Installed))
	})

	t.Run("a link configured without DHCP", func(t *testing.T) {
		m := r.Boot(t, "10.74.0.16")[0]
		static := r.config(t, "controlplane", "{machine: {network: {interfaces: [{interface: enp1s0, addresses: [10.74.0.17/24]}]}}}")
		r.mustOn(t, m, "apply-config", "--insecure", "--file", r.file(t, static))
		awaitEvents(t, m, machine.Booted, 2)
		var addresses string
		awaitOutput(t, "10.74.0.17/24", func() (_ string, err error) {
			addresses, err = r.Talosctl("-e", "10.74.0.17", "-n", "10.74.0.17", "get", "addresses")
			return addresses, err
		})
		assert.NotContains(t, addresses, "10.74.0.16")
	})
}

// TestNodeSameHostname joins a machine under the name of a live member, which loses its membership.
func TestNodeSameHostname(t *testing.T) {
	t.Parallel()
	r := newRack(t, "10.75.0.11")
	config := r.config(t, "controlplane")
	first, victim := r.launch(t, "10.75.0.11", "cp-1", config), r.launch(t, "10.75.0.12", "twin", config)
	first.WaitForTalosAPI(t)
	r.mustOn(t, first, "bootstrap")
	awaitEvents(t, victim, machine.EtcdJoined, 1)

	awaitEvents(t, r.launch(t, "10.75.0.13", "twin", config), machine.EtcdJoined, 1)
	members := r.mustOn(t, first, "etcd", "members")
	assert.Contains(t, members, "10.75.0.13")
	assert.NotContains(t, members, "10.75.0.12")
}
