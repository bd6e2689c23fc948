package l2vip

import (
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

type pairOutputs struct {
	Endpoints                      endpoints
	CertSANs                       []string
	ConfigPatch, WorkerConfigPatch string
}

func testEndpointPair(t *testing.T) {
	const addresses layout = "192.168.40"
	l := lab.New(t)
	deploy := func(s *stack.Stack) (outputs pairOutputs) {
		s.Up(t)
		s.RequireNoChanges(t)
		s.Outputs(t, &outputs)
		return outputs
	}
	pair := deploy(stack.FromExample(t, l, "endpoint-pair-go"))
	assert.Equal(t, pair, deploy(stack.FromExample(t, l, "endpoint-pair")), "Go and the plugin must agree")
	assert.Equal(t, "https://"+addresses.vip()+":6443", pair.Endpoints.Kubernetes.Internal)
	assert.Equal(t, "https://api.example.com:6443", pair.Endpoints.Kubernetes.External)
	assert.Equal(t, addresses.controlPlanes(), pair.Endpoints.Talos.External)
	assert.Subset(t, pair.CertSANs, []string{addresses.vip(), "api.example.com"})

	t.Run("the patches work with plain talosctl", func(t *testing.T) {
		controlPlane, worker := addresses.host(11), addresses.host(21)
		l.Metal(addresses.subnet()).Boot(t, controlPlane, worker)
		l.Fabric.DNS.Set("api.example.com", netip.MustParseAddr(addresses.vip()))
		file := func(name string) string { return filepath.Join(l.Dir, name) }
		cluster := &lab.Cluster{Kubeconfig: file("kubeconfig"), Talosconfig: file("talosconfig")}

		cluster.MustTalosctl(t, "gen", "config", "mine", "https://replaced-by-the-patch:6443", "-o", l.Dir,
			"--config-patch-control-plane", pair.ConfigPatch, "--config-patch-worker", pair.WorkerConfigPatch)
		cluster.MustTalosctl(t, "apply-config", "--insecure", "-n", controlPlane, "-f", file("controlplane.yaml"))
		cluster.MustTalosctl(t, "apply-config", "--insecure", "-n", worker, "-f", file("worker.yaml"))
		lab.Eventually(t, patience, "the bootstrap", func() error {
			_, err := cluster.Talosctl("-e", controlPlane, "-n", controlPlane, "bootstrap")
			return err
		})
		cluster.MustTalosctl(t, "-e", controlPlane, "-n", controlPlane, "kubeconfig", cluster.Kubeconfig)
		require.Contains(t, cluster.MustKubectl(t, "config", "view"), pair.Endpoints.Kubernetes.Internal)

		lab.Eventually(t, patience, "the worker to register", func() error {
			_, err := cluster.Kubectl("--server", pair.Endpoints.Kubernetes.External,
				"wait", "--for=condition=Ready", "--timeout=0", "node", "-l", "!node-role.kubernetes.io/control-plane")
			return err
		})
		cluster.MustTalosctl(t, "-e", "api.example.com", "-n", controlPlane, "version")
	})
}
