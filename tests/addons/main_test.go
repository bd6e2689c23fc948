// Package addons_test installs, changes and removes the add-ons of a small cluster in the lab's two regions.
package addons_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestMain(m *testing.M) {
	lab.Main(m, stack.Tools(openstack.RegionalServices, openstack.Plugin, tools.KubernetesPlugin)...)
}

const program = `
name: addons
runtime: yaml
resources:
  cluster:
    type: hatalos:HATalosCluster
    properties:
      clusterName: prod
      talosVersion: v1.12.6
      kubernetesVersion: 1.34.3
      openstack:
        externalNetwork: Ext-Net
        sharedNetwork: vrack
        regions: [{ name: RegionOne, number: 1 }, { name: RegionTwo, number: 2 }]
      network: { nodeCidrs: [172.16.0.0/16, "fd60:172:16::/56"] }
      # The name resolves nowhere, as before its record is made.
      endpoint: { dnsName: api.example.com }
      controlPlanes: [{ name: cp, region: RegionOne, count: 1, size: m1.medium }]
      workers: [{ name: web, region: RegionTwo, count: 1, size: m1.small, public: true, taints: ["web:NoSchedule"] }]
      access: { kubernetesCidrs: [198.51.100.0/24], talosCidrs: [198.51.100.7] }
      addons: { cloudController: true, cilium: true, csi: true, metricsServer: true, localPath: true, ingress: true }
      timeouts: { addons: 3m }
outputs:
  kubeconfig: ${cluster.kubeconfig}
  talosconfig: ${cluster.talosconfig}
  nodes: ${cluster.nodes}
`

func TestAddons(t *testing.T) {
	l := lab.New(t)
	charts.Serve(t, l)
	d := &deployment{lab: l, cloud: openstack.StartRegions(t, l), Stack: stack.FromYAML(t, l, program)}
	d.Env = append(d.Env, d.cloud.Env()...)

	installed := d.Up(t)
	d.connect(t)
	t.Run("install", func(t *testing.T) {
		t.Run("the nodes are Ready and adopted before other add-ons start", func(t *testing.T) { d.testOrder(t, installed) })
		t.Run("every chart is there in its pinned version", d.testReleases)
		t.Run("Cilium has the place of Flannel and kube-proxy", d.testCilium)
		t.Run("namespaces have their Pod Security levels", d.testPodSecurity)
		t.Run("the ingress is on the public pool, and open to all", d.testIngress)
		t.Run("Keystone takes the cluster's own credential", d.testOwnCredential)
	})
	t.Run("regions", func(t *testing.T) {
		t.Run("each has a cloud controller with its own lease and config", d.testControllers)
		t.Run("each has a Cinder DaemonSet and a storage class", d.testStorage)
	})
	t.Run("a refresh finds no change", func(t *testing.T) { d.Up(t, "--skip-preview", "--refresh", "--expect-no-changes") })
	t.Run("an add-on that cannot run is named", d.testStuck)
	t.Run("change", d.testChange)
	t.Run("destroy", d.testDestroy)

	for _, region := range regions {
		servers, err := d.cloud.Region(region).Servers(t.Context())
		assert.NoError(t, err)
		assert.Empty(t, servers, region)
	}
}
