package openstack_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// halfBuilt is a cloud where only cp-1's port is known to be free, and the amphorae have the flavor "single".
type halfBuilt struct{ *cloud }

func (c halfBuilt) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Args.Mappable()["status"] == "ACTIVE" {
		return resource.NewPropertyMapFromMap(map[string]any{"ids": []string{"prod.general-2-port-id"}}), nil
	}
	if graphtest.Kind(args.Token) != "getPort" {
		return c.cloud.Call(args)
	}
	switch id := args.Args["portId"].StringValue(); id {
	case "prod.cp-1-port-id":
		return resource.NewPropertyMapFromMap(map[string]any{"id": id, "deviceId": ""}), nil
	case "prod.cp-2-port-id":
		return resource.NewPropertyMapFromMap(map[string]any{"id": id, "deviceId": "server"}), nil
	case "prod.general-2-port-id":
		c.T.Error("an active port was read by itself")
		return nil, nil
	case "prod.cp-3-port-id":
		return resource.PropertyMap{}, nil // As from a provider whose settings are unknown.
	default:
		return nil, errors.New("503 Service Unavailable")
	}
}

func (c halfBuilt) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, state, err := c.cloud.NewResource(args)
	if err == nil && graphtest.Kind(args.TypeToken) == "LoadBalancer" {
		state["flavorId"] = resource.NewProperty("single")
	}
	return id, state, err
}

func rerun(t *testing.T, change edit) (*cloud, error) {
	c, args := newCloud(t), clusterArgs()
	change(args)
	return c, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", args)
		return err
	}, pulumi.WithMocks("project", "stack", halfBuilt{c}))
}

func TestOnlyAServerKnownToBeOffItsPortIsRebuilt(t *testing.T) {
	trigger := func(c *cloud, node string) any {
		return c.Get("Instance prod." + node).RegisterRPC.GetReplacementTrigger().AsInterface()
	}
	first, err := rerun(t, func(args *components.HATalosClusterArgs) { args.Workers[0].Count = 2 })
	require.NoError(t, err)
	second, err := rerun(t, unchanged)
	require.NoError(t, err)

	assert.NotNil(t, trigger(first, "cp-1"))
	assert.NotEqual(t, trigger(first, "cp-1"), trigger(second, "cp-1"))
	for _, node := range []string{"cp-2", "cp-3", "general-1", "general-2"} {
		assert.Nil(t, trigger(first, node), node)
	}
}

func TestAFailedUpdateRebuildsNothingThatHoldsDataOrAnAddress(t *testing.T) {
	c := cluster(t, unchanged)
	var rebuilt []string
	for _, key := range c.Keys() {
		if paths := strings.Join(c.Get(key).RegisterRPC.GetReplaceOnChanges(), " "); strings.ContainsAny(paths, "#*") {
			rebuilt = append(rebuilt, graphtest.Kind(c.Get(key).TypeToken))
		}
	}
	assert.Equal(t, []string{"Image", "LoadBalancer"}, rebuilt)
}

func TestTheBalancersFlavorIsComparedWithTheLiveOne(t *testing.T) {
	flavor := func(id string) edit {
		return func(args *components.HATalosClusterArgs) { args.OpenStack.LoadBalancerFlavorID = pulumi.String(id) }
	}
	c, err := rerun(t, flavor("single"))
	require.NoError(t, err)
	assert.Subset(t, c.Get("LoadBalancer prod.endpoint.balancer").RegisterRPC.GetIgnoreChanges(), []string{"flavorId"})

	_, err = rerun(t, flavor("standby"))
	assert.Regexp(t, "openstack.loadBalancerFlavorId: it cannot change.*set it back to single", err)
}
