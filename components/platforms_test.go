package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/tiny"
)

func TestAPlatformIsOnePackageAndOneRow(t *testing.T) {
	components.AddPlatform(t, tiny.Name, &tiny.Args{Zone: "north"}, tiny.Inspect, tiny.Ingress{})
	g := &engine{t: t}
	_, err := ingressOn(g, &components.HATalosClusterArgs{
		TalosVersion: "v1.12.6", KubernetesVersion: "1.34.3",
		ControlPlanes: []components.PoolArgs{{Count: 3, Size: pulumi.String("small")}},
		Endpoint:      &components.EndpointArgs{Kind: "relay", Public: new(false)},
		Addons:        &components.AddonsArgs{CloudController: true},
	}, "{mode: nodeAddresses}")
	require.NoError(t, err)

	assert.Contains(t, g.Get("Box prod.cp-2").Inputs["config"].SecretValue().Element.StringValue(), "endpoint: https://relay.example:6443")
	assert.Contains(t, g.Inputs("Guard prod.guard")["frozen"], "tiny.zone")
	assert.Subset(t, g.Inputs("Rollout prod.rollout")["access"], map[string]any{"kind": "relay", "talosHosts": []any{"relay.example"}})
	assert.True(t, g.WaitsFor("Roster prod.roster", "Box prod.cp-3"))
	assert.True(t, g.WaitsFor("LeftoverCheck prod.leftover-check", "Deployment prod.controller"))
	assert.True(t, g.WaitsFor("Release admin.traefik", "Door admin.door"))
}
