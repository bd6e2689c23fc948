// Package conformance holds the lab's stand-in to what real Talos does. It asks both the same questions with talosctl
// and kubectl, and uses nothing of the package.
package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const kubeletCertificate = "kubelet-client-current.pem"

func TestMain(m *testing.M) { lab.Main(m, append(tools.Machines(), talos.Files)...) }

func TestConformance(t *testing.T) {
	for kind, subnet := range map[machine.Kind]string{machine.Real: "10.81.0", machine.StandIn: "10.82.0"} {
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			p := newPair(t, kind, subnet)
			for _, check := range []struct {
				name string
				run  func(*testing.T)
			}{
				{"nothing starts before the bootstrap", p.beforeBootstrap},
				{"the second joins, and kubelets get their certificates", p.bootstrap},
				{"a waiting extension holds up the boot", p.waitingExtension},
				{"health knows only the discovered members", p.health},
				{"which changes reboot", p.applyModes},
				{"the VIP stays while its API server restarts", p.apiServerRestart},
				{"a denied flag is accepted, and never reaches the pod", p.deniedFlag},
				{"the VIP moves when the kubelet restarts", p.kubeletRestart},
				{"a node that gives up the VIP keeps its place in the queue", p.staleCandidate},
			} {
				if !t.Run(check.name, check.run) {
					return
				}
			}
		})
	}
}

func (p *pair) beforeBootstrap(t *testing.T) {
	p.await(t, `etcd\s+Preparing`, p.first, "services")
	p.await(t, `kubelet\s+Running\s+OK`, p.first, "services")
	assert.NotContains(t, p.ask(t, p.first, "ls", "/var/lib/etcd"), "member")
	assert.NotContains(t, p.ask(t, p.first, "ls", "/var/lib/kubelet/pki"), kubeletCertificate)
	assert.NotContains(t, p.ask(t, p.first, "get", "staticpods"), "kube-apiserver")
	assert.Contains(t, p.ask(t, p.first, "get", "machinestatus"), "booting")
	assert.False(t, p.holds(t, p.first))
}

func (p *pair) bootstrap(t *testing.T) {
	require.Empty(t, p.ask(t, p.first, "bootstrap"))
	p.ask(t, p.first, "kubeconfig", p.Kubeconfig)
	for _, m := range []*lab.MetalMachine{p.first, p.second} {
		p.await(t, `etcd\s+Running\s+OK`, m, "services")
		p.await(t, kubeletCertificate, m, "ls", "/var/lib/kubelet/pki")
		p.await(t, `kube-apiserver-\S+\s+\d+\s+True`, m, "get", "staticpodstatus")
		assert.Contains(t, p.ask(t, m, "bootstrap"), "AlreadyExists")
	}
	assert.Contains(t, p.ask(t, p.second, "ls", "/var/lib/etcd"), "member")
	assert.True(t, p.holds(t, p.first))
}

func (p *pair) waitingExtension(t *testing.T) {
	p.await(t, "running", p.first, "get", "machinestatus")
	assert.Regexp(t, `ext-agent\s+Waiting.*Waiting for file "/dev/agent" to exist`, p.ask(t, p.second, "services"))
	assert.Contains(t, p.ask(t, p.second, "get", "machinestatus"), "booting")
}

func (p *pair) health(t *testing.T) {
	assert.Regexp(t, "members to be control plane nodes: etcd member", p.ask(t, p.first, "health", "--wait-timeout=12s"))
}

func (p *pair) applyModes(t *testing.T) {
	for patch, want := range map[string]string{
		"{machine: {sysctls: {net.core.somaxconn: '999'}}}":   "without a reboot",
		"{cluster: {etcd: {extraArgs: {log-level: warn}}}}":   "without a reboot",
		"{machine: {kubelet: {extraArgs: {max-pods: '99'}}}}": "without a reboot",
		"{machine: {env: {A: b}}}":                            "with a reboot",
	} {
		assert.Contains(t, p.ask(t, p.first, "patch", "machineconfig", "--dry-run", "--patch", patch), want, patch)
	}
	assert.Contains(t, p.ask(t, p.first, "patch", "machineconfig", "--mode=no-reboot", "--patch", "{machine: {env: {A: b}}}"), "InvalidArgument")
}

// apiServerRestart changes the scheduler, whose config is among the API server's files.
func (p *pair) apiServerRestart(t *testing.T) {
	p.patch(t, p.first, "{cluster: {scheduler: {extraArgs: {v: '1'}}}}")
	serves := func() bool {
		_, err := p.Kubectl("get", "--raw", "/readyz")
		return err == nil
	}
	require.Eventually(t, func() bool { return !serves() }, patience, 100*time.Millisecond, "the API server does not restart")
	assert.True(t, p.holds(t, p.first))
	require.Eventually(t, serves, patience, time.Second)
}

func (p *pair) deniedFlag(t *testing.T) {
	before := p.apiServerPod(t, p.second)
	require.Contains(t, before, "--etcd-servers")
	p.patch(t, p.second, "{cluster: {apiServer: {extraArgs: {etcd-servers: elsewhere}}}}")
	p.await(t, "elsewhere", p.second, "get", "apiserverconfig", "-o", "yaml")
	assert.Never(t, func() bool { return strings.Contains(p.apiServerPod(t, p.second), "elsewhere") }, 3*time.Second, time.Second)
}

func (p *pair) kubeletRestart(t *testing.T) {
	if !p.holds(t, p.first) { // Talos may have seen the pod missing during the restart before this one.
		p.first, p.second = p.second, p.first
	}
	p.await(t, `kube-apiserver-\S+\s+\d+\s+True`, p.first, "get", "staticpodstatus")
	assert.Contains(t, p.ask(t, p.first, "service", "kubelet", "restart"), "restarted")
	require.Eventually(t, func() bool { return p.holds(t, p.second) }, 40*time.Second, time.Second)
}

func (p *pair) staleCandidate(t *testing.T) {
	const rejoinTime = 5 * time.Second
	time.Sleep(rejoinTime) // Nothing shows that a node has entered the election.
	require.Contains(t, p.ask(t, p.first, "apply-config", "--file", p.plain), "without a reboot")
	time.Sleep(rejoinTime)

	// The holder goes to the back of the queue, where it would be alone.
	require.Contains(t, p.ask(t, p.second, "apply-config", "--file", p.plain), "without a reboot")
	require.Eventually(t, func() bool { return !p.holds(t, p.second) }, patience, 100*time.Millisecond)
	p.patch(t, p.second, p.vipPatch())
	assert.Never(t, func() bool { return p.holds(t, p.second) }, 15*time.Second, time.Second)
	require.Eventually(t, func() bool { return p.holds(t, p.second) }, patience, time.Second, "the lease runs out")
}
