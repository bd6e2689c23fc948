package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

func TestAMemberMayBootFromThePairsOwnPatch(t *testing.T) {
	var pair *components.ApiEndpointPair
	require.NoError(t, (&engine{t: t}).run(func(ctx *pulumi.Context) (err error) {
		address, resolve := pulumi.DeferredOutput[string](ctx.Context())
		pair, err = components.NewApiEndpointPair(ctx, "api", &components.ApiEndpointPairArgs{
			Metal:    &components.MetalArgs{},
			Endpoint: &components.EndpointArgs{Kind: components.EndpointKindDNS, DNSName: pulumi.String("API.example.com"), KubernetesPort: 443},
			Members:  []components.MemberArgs{{Name: "cp-1", Address: address.Untyped().(pulumi.StringOutput)}},
		})
		if err == nil {
			resolve(pair.ConfigPatch.ApplyT(func(string) string { return " 10.5.0.11/24" }))
		}
		return err
	}))
	assert.Equal(t, "https://api.example.com:443", await(t, pair.Endpoints.KubernetesInternal()).Value)
	assert.Equal(t, []string{"10.5.0.11"}, await(t, pair.Endpoints.TalosExternal()).Value)
	assert.Contains(t, await(t, pair.WorkerConfigPatch).Value, "endpoint: https://api.example.com:443")
}

func TestEveryProblemOfAPair(t *testing.T) {
	err := throughPlugin(&engine{t: t}, plugin.NewComponent(components.ApiEndpointPairToken, components.NewApiEndpointPair), `
metal: {}
endpoint: {vip: 10.5.0.11}
members: [{name: a, address: 10.5.0.11}, {name: A, address: 10.5.0.12}, {name: c, ip: 10.5.0.13}, {name: d, address: 10.5.0.12}]
`, nil)
	assert.Equal(t, []string{"members[2].ip", "endpoint.vip", "members[1].name", "members[2].address", "members[3].address"}, paths(t, err))
}
