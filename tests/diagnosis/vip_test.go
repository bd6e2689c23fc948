package diagnosis_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

var talosOnly = &fabric.Filter{Ingress: []fabric.Rule{{Protocol: "tcp", FromPort: 50000, ToPort: 50000, Remote: fabric.Anywhere()}}}

// behindAVIP breaks three control planes, first at birth and then on day two.
func behindAVIP(t *testing.T) {
	addresses := []string{"192.168.41.11", "192.168.41.12", "192.168.41.13"}
	l := lab.New(t)
	rack := l.Metal("192.168.41.0/24")
	machines := rack.Boot(t, addresses...)
	rack.Boot(t, "192.168.41.21")
	s := newStack(t, l, map[string]string{
		"network":       "{nodeCidrs: [192.168.41.0/24]}",
		"endpoint":      "{vip: 192.168.41.10}",
		"controlPlanes": pool("cp", addresses...),
	})

	step(t, "kube-apiserver crash-loops", func(t *testing.T) {
		s.SetInput(t, "configPatches", `["cluster: {apiServer: {extraArgs: {no-such-flag: x}}}"]`)
		givesUpWith(t, s, "kube-apiserver is crash-looping on lab-cp-", "unknown flag: --no-such-flag")
		s.SetInput(t, "configPatches", "null")
		recovers(t, s, 3)
	})
	step(t, "etcd has no quorum", func(t *testing.T) {
		// Apart from the Talos API the machines are cut off, so that quorum is the first link to break.
		for _, m := range machines[1:] {
			require.NoError(t, m.Port.SetFilter(talosOnly))
		}
		s.SetInput(t, "rollout", "{trigger: look again}")
		timesOutWith(t, s, "etcd has no quorum", "has no leader", "2380")
		for _, m := range machines[1:] {
			require.NoError(t, m.Port.SetFilter(nil))
		}
		recovers(t, s, 3)
	})
	step(t, "a node waits for a cloud controller", func(t *testing.T) {
		clients := s.Cluster(t)
		s.SetInput(t, "workers", "%s", pool("worker", "192.168.41.21"))
		s.SetInput(t, "workers.0.configPatches", `["machine: {kubelet: {extraArgs: {cloud-provider: external}}}"]`)
		const taint = "node.cloudprovider.kubernetes.io/uninitialized"
		timesOutWith(t, s, "no cloud controller has adopted lab-worker-192-168-41-21", taint)
		clients.MustKubectl(t, "taint", "node", "lab-worker-192-168-41-21", taint+"-")
		recovers(t, s, 4)
	})
	s.RequireNoLeaks(t)
}
