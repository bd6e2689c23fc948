package machineconfig_test

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// twoPools returns a cloud's cluster whose second pool of workers has the patch, and its nodes.
func twoPools(t testing.TB, contract talosversion.Contract, patch string) (machineconfig.Cluster, []machineconfig.Node) {
	req := plantest.CloudRequest()
	req.Workers = append(req.Workers, plan.PoolRequest{Name: "patched", Count: 3, Size: input.Of("m1.medium"), Patches: input.ListOf(patch)})
	c := machineconfig.Cluster{
		Plan: plantest.Build(t, req, plantest.Cloud), Contract: contract,
		Secrets: machineconfig.StandInSecrets(), Schematic: machineconfig.EmptySchematic,
		Endpoint: machineconfig.Endpoint{URL: "https://10.0.0.2:6443", SANs: []string{"10.0.0.2"}},
	}
	var nodes []machineconfig.Node
	for i, planned := range c.Plan.Nodes {
		nodes = append(nodes, machineconfig.Node{Plan: planned, Address: netip.MustParseAddr(fmt.Sprintf("10.0.0.%d", 10+i))})
	}
	return c, nodes
}

func TestRendererAgreesWithRender(t *testing.T) {
	for name, patch := range map[string]string{
		"no patch":                "",
		"a patch":                 sysctl,
		"a faulty patch":          "machine: {type: controlplane}",
		"one node's name":         "machine: {kubelet: {extraArgs: {hostname-override: prod-patched-1}}}",
		"one node's name, 1.11":   "machine: {network: {hostname: prod-patched-1}}",
		"one node's name, 1.12":   "{apiVersion: v1alpha1, kind: HostnameConfig, hostname: prod-patched-1}",
		"the stand-in name, used": "machine: {nodeLabels: {name: stand-in.invalid}}",
	} {
		for _, contract := range []talosversion.Contract{11, 12} {
			c, nodes := twoPools(t, contract, patch)
			nodes[len(nodes)-1].PublicAddress = netip.MustParseAddr("203.0.113.7")
			renderer := machineconfig.NewRenderer(c)
			for _, node := range nodes[2:] {
				want, wantErr := c.Render(node)
				got, err := renderer.Render(node)
				require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err), "%s, %s, %s", name, contract, node.Plan.Key)
				require.Equal(t, want, got, "%s, %s, %s", name, contract, node.Plan.Key)
			}
		}
	}
}

func TestRendererPatchesAPoolOnce(t *testing.T) {
	c, nodes := twoPools(t, talosversion.NewestContract, sysctl)
	allocations := func(render func(machineconfig.Node) (string, error)) float64 {
		return testing.AllocsPerRun(2, func() {
			_, err := render(nodes[len(nodes)-1])
			require.NoError(t, err)
		})
	}
	require.Less(t, allocations(machineconfig.NewRenderer(c).Render), allocations(c.Render)/2)
}

func BenchmarkRenderWorker(b *testing.B) {
	c, nodes := twoPools(b, talosversion.NewestContract, sysctl)
	for name, render := range map[string]func(machineconfig.Node) (string, error){"alone": c.Render, "in a pool": machineconfig.NewRenderer(c).Render} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := render(nodes[len(nodes)-1])
				require.NoError(b, err)
			}
		})
	}
}
