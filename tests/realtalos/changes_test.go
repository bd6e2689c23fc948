package realtalos

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func noChange(t *testing.T, c *cluster) { c.RequireNoChanges(t) }

func scaleOut(t *testing.T, c *cluster) {
	c.setControlPlanes(t, "cp1", "cp2", "cp3")
	c.deploy(t)
}

// scaleIn takes the hardest way: the VIP's holder leaves, after one that waited for the VIP.
func scaleIn(t *testing.T, c *cluster) {
	holder := c.holder(t)
	others := slices.DeleteFunc(slices.Clone(c.controlPlanes), func(name string) bool { return name == holder })
	c.setControlPlanes(t, others[len(others)-1])
	c.deploy(t)
}

func restartAPIServers(t *testing.T, c *cluster) {
	boots, holder := c.bootIDs(t), c.holder(t)
	c.SetInput(t, "controlPlanes.0.configPatches", `["cluster: {apiServer: {extraArgs: {event-ttl: 2h}}}"]`)
	c.deploy(t)

	commands := c.field(t, "pods -n kube-system -l k8s-app=kube-apiserver", ".spec.containers[0].command")
	assert.Equal(t, len(c.controlPlanes), strings.Count(strings.Join(commands, " "), "--event-ttl=2h"))
	assert.NotEqual(t, holder, c.holder(t))
	assert.Equal(t, boots, c.bootIDs(t))
}

func swapWorker(t *testing.T, c *cluster) {
	c.setWorkers(t, "w1", "w2", "w3")
	c.deploy(t)

	c.setWorkers(t, "w2", "w3")
	c.deploy(t)
	assert.NotContains(t, c.field(t, "pods -l app=web", ".spec.nodeName"), "w1")
}

func reboot(t *testing.T, c *cluster) {
	// Like some operators, this comes straight back to the node that is being drained.
	c.clients.MustKubectl(t, "create", "deployment", "clinging", "--image", talos.WebImage)
	c.clients.MustKubectl(t, "patch", "deployment", "clinging", "--patch",
		`{"spec": {"template": {"spec": {"tolerations": [{"operator": "Exists"}], "nodeSelector": {"kubernetes.io/hostname": "w2"}}}}}`)
	defer c.clients.MustKubectl(t, "delete", "deployment", "clinging")

	before := c.bootIDs(t)
	c.SetInput(t, "configPatches", `["machine: {env: {REBOOT: once}}"]`)
	c.deploy(t)
	for _, id := range c.bootIDs(t) {
		assert.NotContains(t, before, id, "a node has not rebooted")
	}
}

// refusedUpgrade relies on container mode, which has no disk to upgrade.
func refusedUpgrade(t *testing.T, c *cluster) {
	c.SetInput(t, "talosVersion", "v1.12.7")
	refused := c.Fails(t, "up", "--skip-preview").Errors()
	assert.Contains(t, refused, "not supported in container mode")
	assert.NotContains(t, refused, "timed out")
	c.requireWhole(t)

	c.SetInput(t, "talosVersion", "v"+tools.TalosVersion)
	c.deploy(t)
}

func upgradeKubernetes(t *testing.T, c *cluster) {
	const version = "v" + tools.KubernetesVersion
	assert.Contains(t, c.clients.MustKubectl(t, "get", "--raw", "/version"), "v"+tools.OldKubernetesVersion)
	c.SetInput(t, "kubernetesVersion", tools.KubernetesVersion)
	c.deploy(t)

	// These are what the programs say of themselves, and not their images' tags.
	for _, name := range c.controlPlanes {
		assert.Contains(t, c.clients.MustKubectl(t, "--server", "https://"+c.machines[name].Address.String()+":6443", "get", "--raw", "/version"), version)
	}
	assert.Equal(t, []string{version}, slices.Compact(c.field(t, "nodes", ".status.nodeInfo.kubeletVersion")))
	deployed := time.Now()
	c.clients.MustKubectl(t, "--request-timeout=0", "rollout", "status", "-n", "kube-system", "daemonset/kube-proxy")
	assert.Equal(t, []string{"registry.k8s.io/kube-proxy:" + version},
		slices.Compact(c.field(t, "pods -n kube-system -l k8s-app=kube-proxy", ".spec.containers[0].image")))
	// kube-proxy restarts after the deployment has returned.
	c.web.Ask(t)
	assert.Less(t, c.web.OutageSince(deployed).Length, longestOutage)
}

func destroy(t *testing.T, c *cluster) {
	c.RequireNoLeaks(t)
	assert.Contains(t, c.Fails(t, "destroy", "--skip-preview").Errors(), "this stack has the only keys")
	c.SetInput(t, "metal.discardSecretsOnDestroy", "true")
	c.Up(t, "--skip-preview")
	c.Destroy(t)
}
