package l2vip

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

const dnsProgram = `
name: dns
runtime: yaml
config:
  bundle: {type: string, secret: true}
  proxy: {type: string, secret: true}
resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      talosVersion: 1.14.0
      kubernetesVersion: v1.34.3
      metal: {}
      endpoint: {kind: dns, dnsName: " K8s.Example.com "}
      network: {nodeCidrs: [192.168.30.0/24, "FD00:30::/64"]}
      secrets: ${bundle}
      controlPlanes:
        - name: cp
          machines: [{address: "fd00:30:0:0::B", hostname: first}]
outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
`

// testDNSName follows one small cluster, whose machines are late, so its steps depend on each other. Its primary
// family is IPv6.
func testDNSName(t *testing.T) {
	const addresses layout = "192.168.30"
	l := lab.New(t)
	rack := l.DualStackMetal(addresses.subnet(), "fd00:30::/64")
	controlPlane, worker := rack.Add(addresses.host(11)), rack.Add(addresses.host(21))
	first, late := rack.IPv6(controlPlane.Address), rack.IPv6(worker.Address)
	l.Fabric.DNS.Set("k8s.example.com", first)

	owner := lab.Cluster{Talosconfig: filepath.Join(l.Dir, "talosconfig")}
	bundlePath := filepath.Join(l.Dir, "secrets.yaml")
	owner.MustTalosctl(t, "gen", "secrets", "-o", bundlePath)
	owner.MustTalosctl(t, "gen", "config", "mine", "https://k8s.example.com:6443", "--with-secrets", bundlePath,
		"--output-types", "talosconfig", "-o", owner.Talosconfig)
	bundle, err := os.ReadFile(bundlePath)
	require.NoError(t, err)
	s := stack.FromYAML(t, l, dnsProgram)
	s.SetSecret(t, "bundle", string(bundle))
	const password = "correct-horse-battery"
	s.SetSecret(t, "proxy", "machine: {env: {PROXY_PASSWORD: "+password+"}}")

	t.Run("a control plane that never answers is named", func(t *testing.T) {
		s.SetInput(t, "timeouts", "{bootstrap: 5s}")
		assert.Contains(t, s.Fails(t, "up").Errors(), first.String())
	})

	t.Run("Ctrl-C stops a wait", func(t *testing.T) {
		s.SetInput(t, "timeouts", "{bootstrap: 24h}")
		run := s.Start(t, "up", "--skip-preview")
		run.Until(t, func(events stack.Events) bool { return strings.Contains(events.Statuses(), "first") })
		run.Interrupt()
		lab.Eventually(t, patience, "Pulumi to stop", func() error {
			if !run.Finished() {
				return errors.New("it is still waiting")
			}
			return nil
		})
		require.Error(t, run.Wait(t).Err)
	})

	s.SetInput(t, "timeouts", "null")
	require.NoError(t, controlPlane.Start())
	assert.NotContains(t, s.Up(t, stack.Verbose()...).Output, "pending operations", "Ctrl-C must leave the state clean")
	cluster := s.Cluster(t)

	t.Run("clients use the name", func(t *testing.T) {
		assert.Contains(t, cluster.MustKubectl(t, "config", "view"), "server: https://k8s.example.com:6443")
		assert.Equal(t, []string{"first"}, cluster.NodeNames(t))
		cluster.MustTalosctl(t, "-e", "k8s.example.com", "-n", first.String(), "version")
	})

	t.Run("the bundle's own talosconfig works", func(t *testing.T) {
		owner.MustTalosctl(t, "-e", controlPlane.Address.String(), "-n", controlPlane.Address.String(), "version")
	})

	t.Run("a worker that never answers is named, and joins later", func(t *testing.T) {
		s.SetInput(t, "workers", "[{name: worker, machines: [{address: '%s', hostname: late}]}]", late)
		s.SetInput(t, "timeouts", "{node: 15s}")
		failure := s.Fails(t, "up").Errors()
		assert.Contains(t, failure, "late")
		assert.Contains(t, failure, late.String())
		assert.Equal(t, []string{"first"}, s.Cluster(t).NodeNames(t), "the outputs are still there to investigate with")

		s.SetInput(t, "timeouts", "null")
		s.SetInput(t, "configPatches", "['${proxy}']")
		reboots := count(t, machine.Reboot, controlPlane)
		require.NoError(t, worker.Start())
		s.Up(t, stack.Verbose()...)
		assert.Equal(t, reboots+1, count(t, machine.Reboot, controlPlane), "Talos 1.14 does not reboot for machine.env unless told to")
		assert.Equal(t, []string{"first", "late"}, cluster.NodeNames(t))
		assert.Equal(t, 1, count(t, machine.Bootstrapped, controlPlane))
		checkDualStack(t, cluster, 1, [][2]string{{first.String(), controlPlane.Address.String()}, {late.String(), worker.Address.String()}})
	})

	t.Run("neither the bundle nor a secret patch leaks", func(t *testing.T) { s.RequireNoLeaks(t, password) })
}
