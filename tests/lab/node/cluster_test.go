package node_test

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

const (
	clusterVIP = "10.70.0.100"
	installer  = "factory.talos.dev/metal-installer/" + machine.EmptySchematic
)

// cluster is three control planes and a worker on metal, behind a VIP.
type cluster struct {
	*rack

	controlPlanes []*lab.MetalMachine
	worker        *lab.MetalMachine
}

// TestNodeCluster builds a cluster by hand, as Talos's own guide does, and takes it through its life.
func TestNodeCluster(t *testing.T) {
	t.Parallel()
	// Without kube-proxy and CoreDNS, every check of `talosctl health` is one that a node without pods can answer.
	c := &cluster{rack: newRack(t, clusterVIP, "--install-image", installer+":v1.12.5",
		"--config-patch", `{cluster: {proxy: {disabled: true}, coreDNS: {disabled: true}}}`)}
	machines := c.Boot(t, "10.70.0.11", "10.70.0.12", "10.70.0.13", "10.70.0.21")
	c.controlPlanes, c.worker = machines[:3], machines[3]
	c.MustTalosctl(t, "config", "endpoint", "10.70.0.11")

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"apply-config", c.applyInMaintenance},
		{"bootstrap", c.bootstrap},
		{"health", c.health},
		{"proxying", c.proxying},
		{"roles", c.roles},
		{"apply modes", c.applyModes},
		{"upgrade", c.upgrade},
		{"VIP handover", c.handOverVIP},
		{"power cut", c.powerCut},
		{"NodeRestriction", c.nodeRestriction},
		{"reset", c.reset},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (c *cluster) applyInMaintenance(t *testing.T) {
	assert.Contains(t, c.mustOn(t, c.worker, "get", "disks", "--insecure"), "sda")
	_, err := c.on(c.worker, "version", "--insecure")
	require.ErrorContains(t, err, "not implemented in maintenance mode")

	// Both forms of VIP config share one election.
	selector := fmt.Sprintf(`{machine: {network: {interfaces: [{deviceSelector: {physical: true}, dhcp: true, vip: {ip: %s}}]}}}`, clusterVIP)
	alias := fmt.Sprintf("{apiVersion: v1alpha1, kind: LinkAliasConfig, name: lan, selector: {match: 'true'}}\n---\n"+
		"{apiVersion: v1alpha1, kind: Layer2VIPConfig, name: %s, link: lan}", clusterVIP)
	for i, vip := range []string{alias, selector, alias} {
		config := c.config(t, "controlplane", hostnamePatch(fmt.Sprint("cp-", i+1)), vip)
		c.mustOn(t, c.controlPlanes[i], "apply-config", "--insecure", "--file", c.file(t, config))
	}
	config := c.config(t, "worker", hostnamePatch("worker"), `{machine: {nodeLabels: {pool: general},
  kubelet: {extraConfig: {registerWithTaints: [{key: dedicated, effect: NoSchedule}]}}}}`)
	c.mustOn(t, c.worker, "apply-config", "--insecure", "--file", c.file(t, config))

	awaitEvents(t, c.controlPlanes[0], machine.Booted, 2)
	awaitOutput(t, "v1.12.5", func() (string, error) { return c.on(c.controlPlanes[0], "version") })
	assert.Contains(t, c.mustOn(t, c.controlPlanes[0], "get", "extensions"), machine.EmptySchematic)
}

func (c *cluster) bootstrap(t *testing.T) {
	first := c.controlPlanes[0]
	c.mustOn(t, first, "kubeconfig", c.Kubeconfig)
	assert.Empty(t, events(t, first, machine.VIPAcquired), "there is no VIP before bootstrap")
	_, err := c.on(c.worker, "version")
	require.ErrorContains(t, err, "connection refused", "a worker has no apid until it finds trustd")

	c.mustOn(t, first, "bootstrap")
	for _, m := range append([]*lab.MetalMachine{c.worker}, c.controlPlanes...) {
		awaitEvents(t, m, machine.Running, 1)
	}
	assert.Equal(t, []string{"cp-1", "cp-2", "cp-3"}, c.EtcdMembers(t, "10.70.0.12"))
	_, err = c.on(c.controlPlanes[1], "bootstrap")
	require.ErrorContains(t, err, "AlreadyExists")
}

func (c *cluster) health(t *testing.T) {
	health := []string{
		"-n", "10.70.0.11", "health", "--wait-timeout", patience.String(),
		"--control-plane-nodes", "10.70.0.11,10.70.0.12,10.70.0.13", "--worker-nodes", "10.70.0.21",
	}
	c.MustTalosctl(t, health...)
	// These are talosctl's own checks, which owe nothing to the lab.
	c.MustTalosctl(t, append(health, "--server=false")...)
	_, err := c.Talosctl("-n", "10.70.0.11", "health", "--wait-timeout", "3s", "--control-plane-nodes", "10.70.0.11")
	require.Error(t, err, "two etcd members are not among the control planes")

	assert.Equal(t, []string{"cp-1", "cp-2", "cp-3", "worker"}, c.NodeNames(t))
	awaitOutput(t, "general dedicated v1.34.3 10.70.0.21", func() (string, error) {
		return c.Kubectl("get", "node", "worker", "-o",
			"jsonpath={.metadata.labels.pool} {.spec.taints[*].key} {.status.nodeInfo.kubeletVersion} {.status.addresses[0].address}")
	})
}

func (c *cluster) proxying(t *testing.T) {
	names := c.MustTalosctl(t, "-n", "10.70.0.12,10.70.0.21", "get", "hostname", "-o", "jsonpath={.spec.hostname}")
	assert.ElementsMatch(t, []string{"cp-2", "worker"}, strings.Fields(names))
	versions := c.MustTalosctl(t, "-n", "10.70.0.12,10.70.0.21", "version")
	assert.Regexp(t, `NODE:\s+10.70.0.12`, versions)
	assert.Regexp(t, `NODE:\s+10.70.0.21`, versions)

	_, err := c.Talosctl("-e", "10.70.0.21", "-n", "10.70.0.11", "version")
	require.ErrorContains(t, err, "no request forwarding")
	_, err = c.Talosctl("-n", "10.70.0.21", "etcd", "status")
	require.ErrorContains(t, err, "only available on control plane nodes")
}

func (c *cluster) roles(t *testing.T) {
	reader := lab.Cluster{Talosconfig: filepath.Join(c.dir, "reader")}
	c.MustTalosctl(t, "-n", "10.70.0.11", "config", "new", "--roles", "os:reader", reader.Talosconfig)
	reader.MustTalosctl(t, "-n", "10.70.0.21", "get", "machinestatus")
	for _, args := range [][]string{{"get", "machineconfig"}, {"reboot", "--wait=false"}} {
		_, err := reader.Talosctl(append([]string{"-n", "10.70.0.21"}, args...)...)
		require.ErrorContains(t, err, "not authorized")
	}
}

func (c *cluster) applyModes(t *testing.T) {
	patch := func(patch string, args ...string) error {
		_, err := c.on(c.worker, append([]string{"patch", "machineconfig", "--patch", patch}, args...)...)
		return err
	}
	const needsReboot = `{machine: {env: {GREETING: hello}}}`
	require.ErrorContains(t, patch(needsReboot, "--mode", "no-reboot"), "can't be applied in immediate mode")
	require.NoError(t, patch(needsReboot, "--dry-run"))
	require.NoError(t, patch(`{machine: {nodeLabels: {pool: special}}}`))
	awaitOutput(t, "worker", func() (string, error) { return c.Kubectl("get", "nodes", "-l", "pool=special") })

	require.NoError(t, patch(needsReboot))
	awaitEvents(t, c.worker, machine.Running, 2)
	assert.Equal(t, []string{"maintenance", "no_reboot", "reboot"}, events(t, c.worker, machine.ConfigApplied))
	assert.Equal(t, []string{"install", "config"}, events(t, c.worker, machine.Reboot))
	assert.Contains(t, c.mustOn(t, c.worker, "get", "machineconfig", "v1alpha1", "-o", "yaml"), "GREETING")
}

func (c *cluster) upgrade(t *testing.T) {
	c.MustKubectl(t, "create", "-f", c.file(t, []byte(`{apiVersion: v1, kind: Pod,
  metadata: {name: app, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app, uid: app, controller: true}]},
  spec: {nodeName: worker, containers: [{name: app, image: app}]}}`)))

	c.mustOn(t, c.worker, "upgrade", "--image", "ghcr.io/siderolabs/installer:v1.12.6")
	assert.Empty(t, c.MustKubectl(t, "get", "pods", "-o", "name"), "the pod was evicted")
	assert.NotContains(t, c.mustOn(t, c.worker, "get", "extensions"), "schematic", "the plain installer drops the schematic")
	awaitOutput(t, "Talos (v1.12.6);;", func() (string, error) {
		return c.Kubectl("get", "node", "worker", "-o", "jsonpath={.status.nodeInfo.osImage};{.spec.unschedulable};")
	})
}

func (c *cluster) handOverVIP(t *testing.T) {
	holder := lab.HolderOf(t, netip.MustParseAddr(clusterVIP), c.controlPlanes)
	require.Same(t, c.controlPlanes[0], holder, "the bootstrapped node was the only candidate")
	c.mustOn(t, holder, "upgrade", "--image", installer+":v1.12.6")

	assert.NotSame(t, holder, lab.HolderOf(t, netip.MustParseAddr(clusterVIP), c.controlPlanes))
	assert.Len(t, c.NodeNames(t), 4, "the API answers on the VIP")
	assert.Equal(t, []string{"v1.12.6", "v1.12.5", "v1.12.6"}, events(t, holder, machine.Booted))
	assert.Empty(t, events(t, holder, machine.EtcdLeft))
}

// powerCut takes a minute, because the VIP's lease and the node's grace period are the real ones.
func (c *cluster) powerCut(t *testing.T) {
	holder := lab.HolderOf(t, netip.MustParseAddr(clusterVIP), c.controlPlanes)
	name := fmt.Sprint("cp-", slices.Index(c.controlPlanes, holder)+1)
	readiness := func() (string, error) {
		return c.Kubectl("get", "-n", "kube-system", "node/"+name, "pod/kube-apiserver-"+name,
			"-o", `jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`)
	}
	require.NoError(t, holder.PowerOff())
	_, err := c.Kubectl("get", "nodes", "--request-timeout=2s")
	require.Error(t, err, "nobody takes the VIP while its lease lasts")
	awaitOutput(t, "Unknown False", readiness)

	require.NoError(t, holder.Start())
	awaitOutput(t, "True True", readiness)
}

func (c *cluster) nodeRestriction(t *testing.T) {
	setTaint := func(value string) {
		c.mustOn(t, c.worker, "patch", "machineconfig", "--patch", "{machine: {nodeTaints: {late: "+value+"}}}")
	}
	setTaint("NoSchedule")
	awaitOutput(t, "is not allowed to modify taints", func() (string, error) { return c.on(c.worker, "dmesg") })
	setTaint("{$patch: delete}")
}

func (c *cluster) reset(t *testing.T) {
	last := c.controlPlanes[2]
	c.mustOn(t, last, "reset", "--reboot", "--system-labels-to-wipe", "STATE,EPHEMERAL")
	awaitEvents(t, last, machine.Maintenance, 2)
	assert.Equal(t, []string{"cp-1", "cp-2"}, c.EtcdMembers(t, "10.70.0.11"))
	assert.Contains(t, c.NodeNames(t), "cp-3", "a reset never deletes the Node")

	_, err := c.on(c.controlPlanes[1], "upgrade", "--wait=false", "--image", installer+":v1.12.6")
	require.ErrorContains(t, err, "etcd member count(2) is insufficient")

	c.mustOn(t, c.worker, "shutdown", "--wait=false")
	awaitOutput(t, "false", func() (string, error) { return fmt.Sprint(c.worker.Running()), nil })
}
