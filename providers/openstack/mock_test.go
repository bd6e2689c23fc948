package openstack_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// cloud is one run of a program against a mock of OpenStack.
type cloud struct {
	graphtest.Graph
	// routerGateway is the external network of the existing subnet's router, if it has one.
	routerGateway string
	// built overrides the outputs of servers.
	built map[string]any
	// session overrides parts of what Keystone says.
	session map[string]any
	// volumeZones are Cinder's. Nova has az1 and az2.
	volumeZones []string

	mu        sync.Mutex
	addresses int
}

func newCloud(t *testing.T) *cloud {
	return &cloud{Graph: graphtest.Graph{T: t}, routerGateway: "public-id", volumeZones: []string{"az1", "az2"}}
}

func (c *cloud) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.Record(args); err != nil {
		return "", nil, err
	}
	c.addresses++
	var outputs map[string]any
	switch graphtest.Kind(args.TypeToken) {
	case "Network":
		outputs = map[string]any{"mtu": 1450}
	case "Port":
		// The first is what SLAAC adds unasked.
		outputs = map[string]any{
			"allFixedIps": []string{"2001:db8::1", fmt.Sprintf("10.0.0.%d", c.addresses)},
			"macAddress":  fmt.Sprintf("fa:16:3e:00:00:%02x", c.addresses),
		}
	case "LoadBalancer":
		outputs = map[string]any{"vipAddress": "10.0.3.7", "vipPortId": "octavias-port"}
	case "FloatingIp":
		outputs = map[string]any{"address": fmt.Sprintf("203.0.113.%d", c.addresses)}
	case "Instance":
		outputs = c.built
	case "Guard":
		outputs = map[string]any{"contract": "v1.12", "bootKubernetes": ""}
	}
	state := args.Inputs.Copy()
	for property, value := range resource.NewPropertyMapFromMap(outputs) {
		state[property] = value
	}
	return args.Name + "-id", state, nil
}

func (c *cloud) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	query := args.Args.Mappable()
	var result map[string]any
	switch function := graphtest.Kind(args.Token); {
	case function == "getNetwork" && query["name"] == "public":
		result = map[string]any{"id": "public-id", "name": "public"}
	case function == "getNetwork" && query["networkId"] == "own-network":
		result = map[string]any{"id": "own-network", "mtu": 1400, "shared": "false"}
	case function == "getSubnet" && query["subnetId"] == "own-subnet":
		result = map[string]any{"id": "own-subnet", "networkId": "own-network", "cidr": "10.0.0.0/24", "gatewayIp": "10.0.0.254"}
	case function == "getPortIds" && query["deviceOwner"] == "network:ha_router_replicated_interface" && c.routerGateway != "":
		result = map[string]any{"ids": []string{"router-port"}}
	case function == "getPortIds" && query["name"] == "prod-api": // Another stack of the same name has this one.
		result = map[string]any{"ids": []string{"their-vip"}}
	case function == "getPortIds":
		result = map[string]any{"ids": []string{}}
	case function == "getPort":
		result = map[string]any{"deviceId": "router", "allFixedIps": []string{"10.0.0.254"}}
	case function == "getRouter":
		result = map[string]any{"externalNetworkId": c.routerGateway}
	case function == "getFlavor" && (query["name"] == "m1.medium" || query["flavorId"] == "42"):
		result = map[string]any{"id": "42", "ram": 2000, "disk": 40}
	case function == "getAvailabilityZones":
		result = map[string]any{"names": []string{"az1", "az2"}}
	case function == "getAvailabilityZonesV3":
		result = map[string]any{"names": c.volumeZones}
	case function == "getAuthScope":
		result = maps.Clone(administratorSession)
		maps.Copy(result, c.session)
	case function == "getImage" && query["name"] == "talos":
		result = map[string]any{"id": "talos-id"}
	default:
		return nil, errors.New("1 error occurred:\n\t* Your query returned no results.\n")
	}
	return resource.NewPropertyMapFromMap(result), nil
}

func (c *cloud) run(program pulumi.RunFunc) error {
	return pulumi.RunErr(program, pulumi.WithMocks("project", "stack", c))
}

type edit func(*components.HATalosClusterArgs)

func clusterArgs() *components.HATalosClusterArgs {
	return &components.HATalosClusterArgs{
		TalosVersion:      "v1.12.6",
		KubernetesVersion: "1.34.3",
		Secrets:           pulumi.String(graphtest.Secrets()),
		OpenStack:         &components.OpenStackArgs{ExternalNetwork: pulumi.String("public")},
		ControlPlanes:     []components.PoolArgs{{Name: "cp", Count: 3, Size: pulumi.String("m1.medium")}},
		Workers:           []components.PoolArgs{{Name: "general", Count: 1, Size: pulumi.String("m1.medium")}},
		Endpoint:          &components.EndpointArgs{},
		Access:            access([]string{"198.51.100.0/24"}, []string{"198.51.100.7"}),
	}
}

func (c *cloud) tryCluster(change edit) error {
	args := clusterArgs()
	change(args)
	return c.run(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", args)
		return err
	})
}

func access(kubernetes, talos []string) *components.AccessArgs {
	return &components.AccessArgs{KubernetesCIDRs: pulumi.ToStringArray(kubernetes), TalosCIDRs: pulumi.ToStringArray(talos)}
}

func cluster(t *testing.T, change edit) *cloud {
	t.Helper()
	c := newCloud(t)
	require.NoError(t, c.tryCluster(change))
	return c
}

func unchanged(*components.HATalosClusterArgs) {}

// openRanges returns the ranges from which the control planes' group admits a port.
func (c *cloud) openRanges(port int) []string {
	var ranges []string
	for _, name := range c.Keys("SecGroupRule") {
		rule := c.Inputs(name)
		if prefix, ok := rule["remoteIpPrefix"].(string); ok && rule["portRangeMin"] == float64(port) {
			require.Equal(c.T, "prod.controlplane-id", rule["securityGroupId"])
			ranges = append(ranges, prefix)
		}
	}
	slices.Sort(ranges)
	return ranges
}
