package openstack_test

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// upgrading is a cloud whose cluster is on its way from Kubernetes 1.33.4.
type upgrading struct{ *cloud }

func (c upgrading) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, state, err := c.cloud.NewResource(args)
	if err == nil && graphtest.Kind(args.TypeToken) == "Guard" {
		state["bootKubernetes"] = resource.NewProperty("1.33.4")
	}
	return id, state, err
}

func TestAServerAddedWithAnUpgradeBootsTheOldKubernetes(t *testing.T) {
	c := newCloud(t)
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", clusterArgs())
		return err
	}, pulumi.WithMocks("project", "stack", upgrading{c})))

	wanted := c.Get("Rollout prod.rollout").Inputs["nodes"].ArrayValue()
	for node, i := range map[string]int{"cp-1": 0, "general-1": 3} {
		userData := c.Get("Instance prod." + node).Inputs["userData"].SecretValue().Element.StringValue()
		unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(userData)))
		require.NoError(t, err)
		first, err := io.ReadAll(unpacked)
		require.NoError(t, err)

		final := wanted[i].ObjectValue()["config"].SecretValue().Element.StringValue()
		require.Contains(t, final, "kubelet:v1.34.3")
		// The pod that shuts the metadata service uses kube-proxy's image only for its nft.
		old := strings.Replace(strings.ReplaceAll(final, ":v1.34.3", ":v1.33.4"), "kube-proxy:v1.33.4", "kube-proxy:v1.34.3", 1)
		assert.Equal(t, old, string(first), node)
	}
}
