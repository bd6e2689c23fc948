package components_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

func TestAddonsOrder(t *testing.T) {
	g := &engine{t: t}
	args := metalArgs()
	args.Addons = &components.AddonsArgs{Cilium: true, MetricsServer: true, LocalPath: true, Ingress: true}
	_, err := fromGo(g, args)
	require.NoError(t, err)

	for _, first := range []string{"Release prod.cilium", "Deployment prod.kubelet-serving-cert-approver"} {
		assert.True(t, g.WaitsFor(first, "EndpointCheck prod.endpoint-check"), first)
		assert.True(t, g.WaitsFor("Readiness prod.nodes-ready", first), first)
	}
	for _, later := range []string{"Release prod.metrics-server", "Release prod.local-path-provisioner", "Release prod.traefik"} {
		assert.True(t, g.WaitsFor(later, "Readiness prod.nodes-ready"), later)
		assert.True(t, g.WaitsFor("Readiness prod.addons-ready", later), later)
	}
	assert.Equal(t, true, g.Inputs("Release prod.cilium")["skipAwait"])
}

func TestTheIngressAddonHasAnAddressForTheStatusOfIngresses(t *testing.T) {
	g := &engine{t: t}
	args := metalArgs()
	args.Addons = &components.AddonsArgs{Ingress: true}
	_, err := fromGo(g, args)
	require.NoError(t, err)
	assert.Equal(t, "10.5.0.21", valueAt(g, "prod.traefik", "providers", "kubernetesIngress", "ingressEndpoint", "ip"))
}

const chartChanges = `
addons:
  cilium: true
  charts:
    cilium:
      version: 1.19.5
      repository: oci://registry.example.com/charts
      values: { operator: { replicas: 5 } }
`

func TestChartChanges(t *testing.T) {
	asText := strings.Replace(chartChanges, "{ operator: { replicas: 5 } }", `"operator:\r\n  replicas: 5\r\n"`, 1)
	for _, changes := range []string{chartChanges, asText} {
		g := &engine{t: t}
		require.NoError(t, throughPlugin(g, servedCluster, metalProgram+changes, map[string]any{"secrets": graphtest.Secrets()}))
		release := g.Inputs("Release prod.cilium")
		assert.Subset(t, release, map[string]any{"chart": "oci://registry.example.com/charts/cilium", "version": "1.19.5"})
		assert.Subset(t, release["values"].(map[string]any)["operator"], map[string]any{"replicas": 5.0, "rollOutPods": true})
	}
}

func TestNoAddonsNeedNoKubernetesPlugin(t *testing.T) {
	g := &engine{t: t}
	_, err := fromGo(g, metalArgs())
	require.NoError(t, err)
	assert.Empty(t, g.Keys("kubernetes", "Readiness", "LeftoverCheck"))
}

func TestAddonsRefusals(t *testing.T) {
	for want, addons := range map[string]string{
		"addons.csi: it is not offered on metal":              "{csi: true}",
		"addons.ingressCidrs: nothing would enforce it":       "{ingress: true, ingressCidrs: [10.0.0.0/8]}",
		"addons.ingressController: ":                          "{ingress: true, ingressController: haproxy}",
		"addons.certApproverImage: ":                          "{metricsServer: true, certApproverImage: approver}",
		"addons.charts.cilium.version: ":                      "{cilium: true, charts: {cilium: {version: latest}}}",
		"addons.charts.localPath.repository: write an https,": "{localPath: true, charts: {localPath: {repository: 'https://me:pw@x'}}}",
	} {
		assert.ErrorContains(t, throughPlugin(&engine{t: t}, servedCluster, metalProgram+"addons: "+addons, nil), want)
	}
	for want, patch := range map[string]string{
		"whose place addons.cilium takes": "cluster: {network: {cni: {name: flannel}}}",
		"turns off or moves KubePrism":    "machine: {features: {kubePrism: {port: 7446}}}",
	} {
		args := metalArgs()
		args.Addons, args.ConfigPatches = &components.AddonsArgs{Cilium: true}, pulumi.ToStringArray([]string{patch})
		_, err := fromGo(&engine{t: t}, args)
		assert.ErrorContains(t, err, want)
	}
}

func TestANullRemovesThePackagesValue(t *testing.T) {
	g, program := &engine{t: t}, strings.Replace(chartChanges, "replicas: 5", "rollOutPods: null, replicas: 5, tolerations: null", 1)
	require.NoError(t, throughPlugin(g, servedCluster, metalProgram+program, map[string]any{"secrets": graphtest.Secrets()}))
	assert.Equal(t, map[string]any{"replicas": 5.0}, valueAt(g, "prod.cilium", "operator"))
}

func TestCiliumsOperatorsFitOnTheNodesThatTakeThem(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	args.Addons, args.ControlPlanes[0].Machines = &components.AddonsArgs{Cilium: true}, args.ControlPlanes[0].Machines[:1]
	args.ControlPlanes[0].Taints = []string{"etcd=only:NoExecute"}
	args.Workers = []components.PoolArgs{{Taints: []string{"gpu=yes:NoSchedule"}, Machines: []components.MachineArgs{{Address: pulumi.String("10.5.0.31")}}}}
	require.NoError(t, g.run(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", args)
		return err
	}))
	assert.EqualValues(t, 1, valueAt(g, "prod.cilium", "operator", "replicas"))
	assert.Subset(t, valueAt(g, "prod.cilium", "operator", "tolerations"), []any{
		map[string]any{"key": "etcd", "operator": "Exists", "effect": "NoExecute"}, map[string]any{"key": "node.kubernetes.io/not-ready", "operator": "Exists"},
	})
}
