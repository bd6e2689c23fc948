package daytwo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
)

func liveChange(t *testing.T, c *cluster) {
	const password, coreDNS = "correct-horse-battery", "registry.k8s.io/coredns/coredns:v1.12.99"
	c.kubectl(t, "label", "node", "w1", "theirs=kept")
	c.stack.SetInput(t, "configPatches",
		`["machine: {registries: {config: {example.org: {auth: {username: me, password: %s}}}}}", "cluster: {coreDNS: {image: '%s'}}"]`,
		password, coreDNS)
	c.stack.SetInput(t, "workers.0.labels", "{node-role.kubernetes.io/storage: fast}")
	c.stack.SetInput(t, "workers.0.taints", "[dedicated=storage:NoSchedule]")
	c.setWorkers(t, "w1", "w2", "w3", "w4")

	result := c.stack.Up(t, "--diff")
	assert.Contains(t, result.Output, "cp1, cp2, cp3: change cluster.coreDNS, machine.registries (live)")
	assert.Contains(t, result.Output, "w4: join as a worker")
	assert.NotContains(t, result.Output, password)

	assert.Equal(t, []string{"w4"}, c.events(t, kind(machine.Reboot)).nodes(), "only the installation reboots")
	for name := range c.machines {
		assert.Contains(t, c.talosctl(t, name, "get", "machineconfig", "-o", "yaml"), password, name)
	}
	assert.Equal(t, coreDNS, c.image(t, "deployment/coredns"), "Talos alone would never update it")
	assert.Contains(t, c.talosctl(t, "w4", "get", "version"), newTalos, "a machine added later runs the new version")
	assert.Equal(t, "fast", c.nodeFields(t, `.metadata.labels.node-role\.kubernetes\.io/storage`)["w1"])
	assert.Equal(t, "dedicated", c.nodeFields(t, ".spec.taints[*].key")["w1"])

	inSystem := func(object, path string) string {
		return c.kubectl(t, "get", object, "-n", "kube-system", "-o", "jsonpath={"+path+"}")
	}
	const restartMarks = ".spec.template.metadata.annotations"
	assert.Empty(t, inSystem("daemonset/kube-proxy", restartMarks))

	c.stack.SetInput(t, "workers.0.labels", "null")
	c.stack.SetInput(t, "workers.0.taints", "null")
	c.stack.SetInput(t, "configPatches.2", `"machine: {features: {kubePrism: {port: 7446}}}"`)
	c.up(t)
	assert.Contains(t, inSystem("configmap/kubeconfig-in-cluster", ".data.kubeconfig"), ":7446")
	assert.NotEmpty(t, inSystem("daemonset/kube-proxy", restartMarks), "it would go on calling the old port")
	labels := c.nodeFields(t, ".metadata.labels")["w1"]
	assert.NotContains(t, labels, "storage")
	assert.Contains(t, labels, "theirs")
	assert.Empty(t, c.nodeFields(t, ".spec.taints[*].key")["w1"])
}

func breakingChange(t *testing.T, c *cluster) {
	first := c.controlPlanes(t)[1]
	c.stack.SetInput(t, "controlPlanes.0.configPatches", `["cluster: {apiServer: {extraArgs: {no-such-flag: x}}}"]`)
	for range 2 {
		failure := c.upFails(t)
		assert.Contains(t, failure, first)
		assert.Contains(t, failure, "no-such-flag")
		require.Equal(t, []string{first}, c.events(t, kind(machine.ConfigApplied)).nodes(), "trying again breaks no second node")
		c.writer.RequireProgress(t)
	}

	c.stack.SetInput(t, "controlPlanes.0.configPatches", "null")
	c.up(t)
	assert.Equal(t, []string{first, first}, c.events(t, kind(machine.ConfigApplied)).nodes())
	c.kubectl(t, "--server=https://"+c.machines[first].Address.String()+":6443", "get", "--raw=/readyz")
}

func breakingEtcd(t *testing.T, c *cluster) {
	first := c.controlPlanes(t)[1]
	c.stack.SetInput(t, "controlPlanes.0.configPatches", `["cluster: {etcd: {extraArgs: {no-such-flag: x}}}"]`)
	c.stack.SetInput(t, "timeouts.node", "40s")
	assert.Contains(t, c.upFails(t), first)
	c.writer.RequireProgress(t)

	c.stack.SetInput(t, "controlPlanes.0.configPatches", "null")
	c.stack.SetInput(t, "timeouts.node", "5m")
	c.up(t)
	assert.Equal(t, []string{first, first}, c.events(t, kind(machine.Reboot)).nodes())
	assert.Empty(t, c.cordoned(t))
}

func rebootingChange(t *testing.T, c *cluster) {
	members := c.controlPlanes(t)
	c.placePod(t, "guarded", members[2])
	c.kubectl(t, "create", "poddisruptionbudget", "strict", "--selector=run=guarded", "--min-available=1")
	c.stack.SetInput(t, "timeouts.drain", "8s")
	c.stack.SetInput(t, "controlPlanes.0.configPatches", `["machine: {env: {GREETING: hello}}"]`)

	result := c.stack.Fails(t, "up")
	assert.Contains(t, result.Output, "cp1, cp2, cp3: change machine.env (drain and reboot, one at a time)")
	assert.Contains(t, result.Errors(), "default/guarded")
	assert.Contains(t, result.Errors(), "strict")
	assert.Equal(t, members[1:2], c.events(t, kind(machine.Reboot)).nodes())
	assert.Equal(t, []string{"guarded"}, c.pods(t))
	assert.Empty(t, c.cordoned(t))

	c.kubectl(t, "delete", "poddisruptionbudget", "strict")
	c.stack.SetInput(t, "timeouts.drain", "null")
	c.up(t)
	assert.Equal(t, []string{members[1], members[2], members[0]}, c.events(t, kind(machine.Reboot)).nodes(), "the VIP moves once")
	assert.Equal(t, 1, c.mostRebooting(t, true))
	assert.Empty(t, c.pods(t))
	assert.Empty(t, c.cordoned(t))
	c.stack.RequireNoChanges(t)
}
