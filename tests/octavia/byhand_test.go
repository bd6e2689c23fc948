package octavia_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack/api"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var (
	handSubnet       = netip.MustParsePrefix("10.30.0.0/24")
	handVIP          = netip.MustParseAddr("10.30.0.10")
	handControlPlane = netip.MustParseAddr("10.30.0.11")
	handWorker       = netip.MustParseAddr("10.30.0.21")
)

// handCluster is a control plane behind Octavia, built with talosctl and OpenStack's APIs and without hatalos.
type handCluster struct {
	*lab.Cluster

	dir                        string
	network                    network
	imageID, groupID           string
	kubernetes, talos          listener
	ownAddress, publicEndpoint netip.Addr
}

// testByHand holds the negative controls: it makes the mistakes that hatalos prevents, and sees the lab punish them.
func testByHand(t *testing.T, c *cloud) {
	l := lab.New(t)
	h := c.newHandCluster(t, l)
	check := stack.FromYAML(t, l,
		fmt.Sprintf("name: check\nruntime: {name: go, options: {binary: %q}}\n", l.Path(endpointCheckProgram)))
	diagnosis := func(t *testing.T) string {
		check.WriteFile(t, "inputs.json", h.endpointCheckInputs(t))
		return check.Fails(t, "up", "--skip-preview").Errors()
	}

	step(t, "a missing SAN", func(t *testing.T) {
		require.ErrorContains(t, h.talosVia(h.publicEndpoint), "not "+h.publicEndpoint.String())
		require.Contains(t, diagnosis(t), "lacks the SAN "+h.publicEndpoint.String())

		h.patch(t, fmt.Sprintf("{machine: {certSANs: [%[1]s]}, cluster: {apiServer: {certSANs: [%[1]s]}}}", h.publicEndpoint))
		h.waitUntilReachable(t, h.publicEndpoint)
	})

	step(t, "6443 and 50000 in one pool", func(t *testing.T) {
		h.talos.setMembers(t, handControlPlane, talosPort, kubernetesPort)
		lab.Eventually(t, time.Minute, "a call to meet the wrong API", func() error {
			if err := h.talosVia(h.publicEndpoint); err == nil || !strings.Contains(err.Error(), "unknown authority") {
				return errors.Join(errors.New("no unknown authority"), err)
			}
			return nil
		})
		require.Contains(t, diagnosis(t), "mixed in one pool")
		h.talos.setMembers(t, handControlPlane, talosPort)
	})

	step(t, "the operator is shut out", func(t *testing.T) {
		h.kubernetes.allow(t, handSubnet)
		lab.Eventually(t, time.Minute, "the list", func() error { return fromOperator.isShutOut(h.publicEndpoint, kubernetesPort) })
		require.Contains(t, diagnosis(t), "suspect the allow-list")

		h.kubernetes.allow(t, handSubnet, c.operatorRange())
		h.waitUntilReachable(t, h.publicEndpoint)
		check.Up(t, "--skip-preview")
	})

	step(t, "nodes on the public address are locked out", func(t *testing.T) { c.testLockOut(t, h) })
	step(t, "ApiEndpointPair on its own", func(t *testing.T) { c.testPairAlone(t, h) })
}

func (c *cloud) testLockOut(t *testing.T, h *handCluster) {
	c.needsFabric(t, "a known SNAT pool")
	// All that the APIs tell of, as Cluster API would list it.
	known := []netip.Prefix{handSubnet, c.operatorRange()}
	for _, router := range all(t, c.Routers) {
		if router.Gateway != nil {
			known = append(known, netip.PrefixFrom(router.Gateway.FixedIPs[0].Address, 32))
		}
	}
	h.kubernetes.allow(t, known...)

	config := bytes.ReplaceAll(h.read(t, "worker.yaml"), []byte(handVIP.String()), []byte(h.publicEndpoint.String()))
	worker := c.newServer(t, "locked-out", h.imageID, c.newPort(t, h.network, handWorker, h.groupID), config)
	lab.Eventually(t, patience, "the worker to be refused", func() error {
		machine := c.fabric.Machine(worker)
		if machine == nil || !machine.Running() {
			return errors.New("it has not booted")
		}
		return dialer(machine.Namespace().DialContext).isShutOut(h.publicEndpoint, kubernetesPort)
	})
	registered := func() error {
		_, err := h.Kubectl("--server", kubernetesURL(h.publicEndpoint), "get", "node", "locked-out")
		return err
	}
	for start := time.Now(); time.Since(start) < 15*time.Second; time.Sleep(5 * time.Second) {
		require.ErrorContains(t, registered(), "NotFound")
	}

	h.kubernetes.allow(t, append(known, openstack.SNATPool)...)
	lab.Eventually(t, patience, "the worker to register once the whole shared pool is allowed", registered)
}

func (c *cloud) testPairAlone(t *testing.T, h *handCluster) {
	d := c.adopt(t, stack.FromYAML(t, lab.New(t), fmt.Sprintf(`
name: pair
runtime: yaml
resources:
  pair:
    type: hatalos:ApiEndpointPair
    properties:
      openstack: {externalNetwork: %q, subnetId: %s}
      members: [{name: own, address: %s}]
      access: {kubernetesCidrs: [%[4]s], talosCidrs: [%[4]s]}
outputs:
  certSans: ${pair.certSans}
  configPatch: ${pair.configPatch}
`, c.externalNetwork, h.network.subnetID, handControlPlane, c.operator)))
	d.Up(t)
	var outputs struct {
		CertSANs    []string `json:"certSans"`
		ConfigPatch string   `json:"configPatch"`
	}
	d.Outputs(t, &outputs)
	public := d.floatingIP(t)
	require.ElementsMatch(t, []string{public.Address.String(), public.Fixed.String()}, outputs.CertSANs)

	h.patch(t, outputs.ConfigPatch)
	h.waitUntilReachable(t, public.Address)
	t.Run("a stranger is refused on both ports", func(t *testing.T) {
		c.requireStrangerShutOut(t, public.Address, public.Address)
	})
}

func (c *cloud) newHandCluster(t *testing.T, l *lab.Lab) *handCluster {
	h := &handCluster{
		Cluster: &lab.Cluster{Kubeconfig: filepath.Join(l.Dir, "kubeconfig"), Talosconfig: filepath.Join(l.Dir, "talosconfig")},
		dir:     l.Dir,
		network: c.newNetwork(t, handSubnet),
		imageID: c.newImage(t),
		groupID: c.newSecurityGroup(t, handSubnet, c.operatorRange()),
	}
	c.newRouter(t, h.network)()
	port, vipPort := c.newPort(t, h.network, handControlPlane, h.groupID), c.newPort(t, h.network, handVIP, h.groupID)
	h.ownAddress, h.publicEndpoint = c.newFloatingIP(t, port), c.newFloatingIP(t, vipPort)
	require.NoError(t, tools.Run(t.Context(), h.dir, "talosctl", "gen", "config", "by-hand", kubernetesURL(handVIP),
		"--kubernetes-version", tools.KubernetesVersion, "--additional-sans", h.ownAddress.String(),
		"--with-docs=false", "--with-examples=false", "--with-cluster-discovery=false"))
	c.newServer(t, "by-hand", h.imageID, port, h.read(t, "controlplane.yaml"))

	own := []string{"-e", h.ownAddress.String(), "-n", handControlPlane.String()}
	lab.Eventually(t, patience, "the bootstrap", func() error {
		_, err := h.TalosctlWithin(20*time.Second, append(own, "bootstrap")...)
		return err
	})
	h.MustTalosctl(t, append(own, "kubeconfig", h.Kubeconfig)...)

	lb := c.newBalancer(t, vipPort)
	h.kubernetes, h.talos = lb.listen(t, kubernetesPort), lb.listen(t, talosPort)
	h.kubernetes.setMembers(t, handControlPlane, kubernetesPort)
	h.talos.setMembers(t, handControlPlane, talosPort)
	h.waitUntilReachable(t, h.ownAddress)
	lab.Eventually(t, time.Minute, "the load balancer to pass calls", func() error {
		if err := h.talosVia(h.publicEndpoint); err != nil && !strings.Contains(err.Error(), "x509") {
			return err
		}
		return nil
	})
	return h
}

func kubernetesURL(host netip.Addr) string {
	return "https://" + netip.AddrPortFrom(host, kubernetesPort).String()
}

func (h *handCluster) read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(h.dir, name))
	require.NoError(t, err)
	return data
}

func (h *handCluster) talosVia(host netip.Addr) error {
	_, err := h.TalosctlWithin(20*time.Second, "-e", host.String(), "-n", handControlPlane.String(), "version")
	return err
}

func (h *handCluster) waitUntilReachable(t *testing.T, host netip.Addr) {
	t.Helper()
	lab.Eventually(t, patience, "both APIs at "+host.String(), func() error {
		_, err := h.Kubectl("--server", kubernetesURL(host), "get", "--raw", "/readyz")
		return errors.Join(err, h.talosVia(host))
	})
}

func (h *handCluster) patch(t *testing.T, patch string) {
	file := filepath.Join(h.dir, "patch.yaml")
	require.NoError(t, os.WriteFile(file, []byte(patch), 0o600))
	h.MustTalosctl(t, "-e", h.ownAddress.String(), "-n", handControlPlane.String(), "patch", "machineconfig", "-p", "@"+file)
}

func (h *handCluster) endpointCheckInputs(t *testing.T) string {
	type role struct {
		CA struct{ Crt, Key string }
	}
	var config struct{ Machine, Cluster role }
	require.NoError(t, yaml.Unmarshal(h.read(t, "controlplane.yaml"), &config))
	authority := func(of role) api.Fields {
		certificate, certificateErr := base64.StdEncoding.DecodeString(of.CA.Crt)
		key, keyErr := base64.StdEncoding.DecodeString(of.CA.Key)
		require.NoError(t, errors.Join(certificateErr, keyErr))
		return api.Fields{"certificate": string(certificate), "key": string(key)}
	}
	inputs, err := json.Marshal(api.Fields{
		"access": api.Fields{
			"authorities":   api.Fields{"talos": authority(config.Machine), "kubernetes": authority(config.Cluster)},
			"talosHosts":    []netip.Addr{h.publicEndpoint},
			"kubernetesUrl": kubernetesURL(h.publicEndpoint),
			"internalUrl":   kubernetesURL(handVIP),
			"kind":          "octavia",
			"filtered":      true,
		},
		"nodes":          []api.Fields{{"name": "by-hand", "role": "controlplane", "pool": "cp", "address": handControlPlane}},
		"kubernetesUrls": []string{kubernetesURL(h.publicEndpoint)},
		"talosHosts":     []netip.Addr{h.publicEndpoint},
		"timeout":        "15s",
	})
	require.NoError(t, err)
	return string(inputs)
}
