package components_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func machines(addresses ...string) []components.MachineArgs {
	var list []components.MachineArgs
	for _, address := range addresses {
		list = append(list, components.MachineArgs{Address: pulumi.String(address)})
	}
	return list
}

func metalArgs() *components.HATalosClusterArgs {
	return &components.HATalosClusterArgs{
		TalosVersion:      "v1.12.6",
		KubernetesVersion: "1.34.3",
		Metal:             &components.MetalArgs{},
		Secrets:           pulumi.String(graphtest.Secrets()),
		Network:           &components.NetworkArgs{NodeCIDRs: pulumi.ToStringArray([]string{"10.5.0.0/24"})},
		Endpoint:          &components.EndpointArgs{VIP: pulumi.String("10.5.0.10"), DNSName: pulumi.String("api.example.com")},
		ControlPlanes:     []components.PoolArgs{{Machines: machines("10.5.0.11", "10.5.0.12", "10.5.0.13")}},
		Workers:           []components.PoolArgs{{Machines: machines("10.5.0.21")}},
		ConfigPatches:     pulumi.ToStringArray([]string{"machine: {env: {TOKEN: hunter2}}"}),
	}
}

// metalProgram is metalArgs as a careless person would type it.
const metalProgram = `
talosVersion: 1.12.6
kubernetesVersion: " v1.34.3"
metal: {}
network: {nodeCidrs: 10.5.0.1/24}
endpoint: {vip: 10.5.0.10/32, dnsName: API.example.com., kind: VIP}
controlPlanes: [{machines: [{address: 10.5.0.11}, {address: 10.5.0.12}, {address: 10.5.0.13/24}]}]
workers: [{name: Worker, machines: [{address: "10.5.0.21 "}]}]
configPatches: ["", {machine: {env: {TOKEN: hunter2}}}]
`

func fromGo(g *engine, args *components.HATalosClusterArgs) (cluster *components.HATalosCluster, err error) {
	err = g.run(func(ctx *pulumi.Context) (err error) {
		cluster, err = components.NewHATalosCluster(ctx, "prod", args)
		return err
	})
	return cluster, err
}

func throughPlugin(g *engine, component plugin.Component, program string, more map[string]any) error {
	inputs := map[string]any{}
	require.NoError(g.t, yaml.Unmarshal([]byte(program), &inputs))
	for key, value := range more {
		inputs[key] = value
	}
	return g.run(func(ctx *pulumi.Context) error {
		_, err := component.Construct(ctx, "prod", resource.NewPropertyMapFromMap(inputs), nil)
		return err
	})
}

var servedCluster = plugin.NewComponent(components.HATalosClusterToken, components.NewHATalosCluster)

func await(t *testing.T, output pulumi.Output) internals.UnsafeAwaitOutputResult {
	result, err := internals.UnsafeAwaitOutput(t.Context(), output)
	require.NoError(t, err)
	return result
}

func paths(t *testing.T, err error) []string {
	var refusal *problem.Error
	require.ErrorAs(t, err, &refusal)
	var all []string
	for _, p := range refusal.Problems {
		all = append(all, p.Path)
	}
	return all
}

func TestTheStepsAndTheirOrder(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	args.Secrets, args.Extensions = nil, []string{"iscsi-tools"}
	cluster, err := fromGo(g, args)
	require.NoError(t, err)
	assert.Equal(t, graphtest.Secrets(), await(t, cluster.Secrets).Value)

	// These names are a stored format.
	steps := []string{
		"Secrets prod.secrets", "Guard prod.guard", "Credentials prod.credentials", "Bootstrap prod.bootstrap",
		"Rollout prod.rollout", "EndpointCheck prod.endpoint-check", "KeyCheck prod.key-check",
	}
	assert.ElementsMatch(t, append(steps,
		"ExtensionCheck prod.extension-check", "Schematic prod.schematic", "KeyCheck prod.first-key-check", "HATalosCluster prod", "ApiEndpointPair prod.endpoint"), g.Keys())
	assert.True(t, g.WaitsFor("Guard prod.guard", "ExtensionCheck prod.extension-check"))
	assert.True(t, g.WaitsFor("Bootstrap prod.bootstrap", "KeyCheck prod.first-key-check"))
	for _, credential := range []pulumi.Output{cluster.Kubeconfig, cluster.Talosconfig} {
		assert.True(t, slices.ContainsFunc(await(t, credential).Dependencies, func(r pulumi.Resource) bool { return r.PulumiResourceName() == "prod.endpoint-check" }))
	}
	for i := 1; i < len(steps); i++ {
		assert.True(t, g.WaitsFor(steps[i], steps[i-1]), steps[i])
	}
	assert.Empty(t, g.Inputs("Secrets prod.secrets"), "no input may ever replace the secrets")
}

func TestGoAndThePluginBuildTheSameCluster(t *testing.T) {
	direct, served := &engine{t: t}, &engine{t: t}
	_, err := fromGo(direct, metalArgs())
	require.NoError(t, err)
	require.NoError(t, throughPlugin(served, servedCluster, metalProgram, map[string]any{"secrets": graphtest.Secrets()}))

	require.Equal(t, direct.Keys(), served.Keys())
	for _, name := range direct.Keys() {
		assert.Equal(t, direct.Get(name).Inputs, served.Get(name).Inputs, name)
	}
}

func TestOutputs(t *testing.T) {
	g := &engine{t: t}
	cluster, err := fromGo(g, metalArgs())
	require.NoError(t, err)

	hosts := []string{"10.5.0.11", "10.5.0.12", "10.5.0.13"}
	assert.Equal(t, components.Endpoints{
		Kubernetes: components.KubernetesEndpoint{Internal: "https://10.5.0.10:6443", External: "https://api.example.com:6443"},
		Talos:      components.TalosEndpoint{Internal: hosts, External: hosts},
	}, await(t, cluster.Endpoints).Value, "the VIP is never a Talos endpoint")
	assert.Equal(t, "https://api.example.com:6443", await(t, cluster.Endpoints.KubernetesExternal()).Value)
	assert.Equal(t, []string{"10.5.0.10", "api.example.com"}, await(t, cluster.CertSANs).Value)
	assert.Equal(t, components.Node{Name: "prod-worker-10-5-0-21", Role: "worker", Pool: "worker", Address: "10.5.0.21"},
		await(t, cluster.Nodes).Value.([]components.Node)[3])
	assert.Equal(t, graphtest.Secrets(), await(t, cluster.Secrets).Value)
	for _, output := range []pulumi.Output{cluster.Kubeconfig, cluster.Talosconfig, cluster.Secrets} {
		assert.True(t, await(t, output).Secret)
	}
	assert.False(t, await(t, cluster.Nodes).Secret)
}

func TestKeysAndPatchesAreSecretEvenIfPassedPlain(t *testing.T) {
	g := &engine{t: t}
	_, err := fromGo(g, metalArgs())
	require.NoError(t, err)

	hideSecrets := func(value resource.PropertyValue) (any, bool) { return "[secret]", value.IsSecret() }
	for _, name := range g.Keys() {
		assert.NotRegexp(t, "hunter2|BEGIN|LS0tLS1CRUdJTi", fmt.Sprint(g.Get(name).Inputs.MapRepl(nil, hideSecrets)), name)
	}
	assert.Contains(t, g.Get("Rollout prod.rollout").Inputs["nodes"].ArrayValue()[3].ObjectValue()["config"].SecretValue().Element.StringValue(), "hunter2")
}

func TestEveryProblemAtTheFirstPreview(t *testing.T) {
	g, args := &engine{t: t, preview: true}, metalArgs()
	args.Secrets, args.KubernetesVersion = nil, "1.29.0"
	args.ControlPlanes[0].Machines = []components.MachineArgs{{Address: plugin.Unknown()}, {Address: plugin.Unknown()}}
	args.Endpoint.VIP = pulumi.String("10.6.0.10").ToStringOutput()
	args.ConfigPatches = pulumi.StringArray{plugin.Unknown(), pulumi.String("machine: {nope: 1}")}
	_, err := fromGo(g, args)
	assert.Equal(t, []string{"kubernetesVersion", "controlPlanes", "endpoint.vip", "configPatches[1]"}, paths(t, err))
	assert.Equal(t, []string{"HATalosCluster prod"}, g.Keys())

	program := strings.NewReplacer("talosVersion: 1.12.6", "talosVersion: [1]", "vip: 10.5.0.10/32", "vip: 10.6.0.10, dns: x").Replace(metalProgram)
	err = throughPlugin(g, servedCluster, program, map[string]any{"secrets": "secrets.yaml"})
	assert.Equal(t, []string{"endpoint.dns", "talosVersion", "endpoint.vip", "secrets"}, paths(t, err))
}

func TestExactlyOnePlatform(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	args.AWS = &components.AWSArgs{}
	_, err := fromGo(g, args)
	assert.Equal(t, []string{"aws and metal"}, paths(t, err))

	_, err = fromGo(g, nil)
	assert.Equal(t, []string{"openstack, aws or metal", "talosVersion", "kubernetesVersion", "controlPlanes"}, paths(t, err))
}

func TestAPatchForAnOlderContractIsLeftToGuard(t *testing.T) {
	g, args := &engine{t: t, contract: "v1.11"}, metalArgs()
	args.ConfigPatches = pulumi.ToStringArray([]string{`[{"op": "add", "path": "/machine/env", "value": {"A": "b"}}]`})
	_, err := fromGo(g, args)
	require.NoError(t, err)
	assert.Regexp(t, `^map\[v1.12:.*configPatches\[0\].*JSON 6902`, fmt.Sprint(g.Inputs("Guard prod.guard")["patchProblems"]))
}

func TestWhatMakesRolloutVisitTheNodes(t *testing.T) {
	digest := func(edit func(*components.HATalosClusterArgs)) string {
		g, args := &engine{t: t}, metalArgs()
		edit(args)
		_, err := fromGo(g, args)
		require.NoError(t, err)
		return g.Get("Guard prod.guard").Inputs["digest"].SecretValue().Element.StringValue()
	}
	type args = components.HATalosClusterArgs
	unchanged := digest(func(a *args) { a.CredentialsValidity = "8h" })
	assert.Equal(t, unchanged, digest(func(*args) {}))
	for name, edit := range map[string]func(*args){
		"a patch":    func(a *args) { a.ConfigPatches = nil },
		"a version":  func(a *args) { a.TalosVersion = "v1.12.7" },
		"a node":     func(a *args) { a.Workers[0].Machines = machines("10.5.0.21", "10.5.0.22") },
		"a label":    func(a *args) { a.Workers[0].Labels = map[string]string{"node-role.kubernetes.io/gpu": ""} },
		"a name":     func(a *args) { a.Endpoint.DNSName = nil },
		"a trigger":  func(a *args) { a.Rollout = &components.RolloutPolicyArgs{Trigger: "1"} },
		"a recovery": func(a *args) { a.Recovery = &components.RecoveryArgs{StartEmpty: true} },
	} {
		assert.NotEqual(t, unchanged, digest(edit), name)
	}
}

func TestEverythingWaitsForTheSourceOfAnInput(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	require.NoError(t, g.run(func(ctx *pulumi.Context) error {
		var lease struct {
			pulumi.CustomResourceState
			Address pulumi.StringOutput `pulumi:"address"`
		}
		if err := ctx.RegisterResource("ipam:index:Lease", "vip", pulumi.Map{"address": pulumi.String("10.5.0.10")}, &lease); err != nil {
			return err
		}
		args.Endpoint.VIP = lease.Address
		_, err := components.NewHATalosCluster(ctx, "prod", args)
		return err
	}))
	assert.True(t, g.WaitsFor("Guard prod.guard", "Lease vip"))
}

func TestTheFirstControlPlaneByNameIsBootstrapped(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	args.ControlPlanes[0].Machines = machines("10.5.0.13", "10.5.0.11", "10.5.0.12")
	_, err := fromGo(g, args)
	require.NoError(t, err)
	given := g.Get("Bootstrap prod.bootstrap").Inputs["controlPlanes"]
	if given.IsSecret() {
		given = given.SecretValue().Element
	}
	assert.Equal(t, "10.5.0.11", given.ArrayValue()[0].ObjectValue()["address"].StringValue())
}

func TestAPatchMayPickTheDiskThatStandsIn(t *testing.T) {
	g, args := &engine{t: t}, metalArgs()
	args.Workers[0].ConfigPatches = pulumi.ToStringArray([]string{"machine: {install: {disk: /dev/sda}}"})
	_, err := fromGo(g, args)
	require.NoError(t, err)
	nodes := g.Get("Rollout prod.rollout").Inputs["nodes"].ArrayValue()
	assert.NotContains(t, nodes[0].ObjectValue(), resource.PropertyKey("diskNamed"))
	assert.Contains(t, nodes[3].ObjectValue(), resource.PropertyKey("diskNamed"))
}
