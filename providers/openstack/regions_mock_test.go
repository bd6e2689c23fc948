package openstack_test

import (
	"fmt"
	"hash/crc32"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
	"github.com/hatalos/pulumi-hatalos/internal/dev/graphtest"
)

// addressingCloud is a mock whose ports have an address on each of their subnets, the same on every run. Each region
// has the networks Ext-Net, Ext-IPv4 and vrack.
type addressingCloud struct {
	*cloud

	// ranges holds the subnets' by id.
	ranges sync.Map
}

func (c *addressingCloud) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, state, err := c.cloud.NewResource(args)
	if err != nil {
		return "", nil, err
	}
	inputs, serial := args.Inputs.Mappable(), byte(10+crc32.ChecksumIEEE([]byte(args.Name))%200)
	switch graphtest.Kind(args.TypeToken) {
	case "Subnet":
		c.ranges.Store(id, inputs["cidr"])
	case "Port":
		state["macAddress"] = resource.NewPropertyValue(fmt.Sprintf("fa:16:3e:00:00:%02x", serial))
		state["allFixedIps"] = resource.NewPropertyValue(c.addressesOf(inputs, serial))
	case "Router":
		state["externalFixedIps"] = resource.NewPropertyValue([]map[string]any{{"ipAddress": "2001:db8::2"}, {"ipAddress": "203.0.113.2"}})
	}
	return id, state, nil
}

func (c *addressingCloud) addressesOf(port map[string]any, serial byte) []string {
	ranges := []any{"2001:db8::/64", "203.0.113.0/24"}
	if fixed, _ := port["fixedIps"].([]any); len(fixed) > 0 {
		ranges = nil
		for _, entry := range fixed {
			cidr, _ := c.ranges.Load(entry.(map[string]any)["subnetId"])
			ranges = append(ranges, cidr)
		}
	}
	var addresses []string
	for _, cidr := range ranges {
		bytes := netip.MustParsePrefix(cidr.(string)).Addr().AsSlice()
		bytes[len(bytes)-1] = serial
		address, _ := netip.AddrFromSlice(bytes)
		addresses = append(addresses, address.String())
	}
	return addresses
}

func (c *addressingCloud) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	query := args.Args.Mappable()
	name, _ := query["name"].(string)
	var result map[string]any
	switch function := graphtest.Kind(args.Token); {
	case function == "getNetwork" && (strings.HasPrefix(name, "Ext-") && query["external"] == true || name == "vrack"):
		result = map[string]any{"id": fmt.Sprint(query["region"], "-", name), "name": name, "mtu": 9000}
	case function == "getSubnetIdsV2" && strings.HasSuffix(query["networkId"].(string), "Ext-Net"):
		result = map[string]any{"ids": []string{"external-ipv6"}}
	case function == "getSubnetIdsV2":
		result = map[string]any{"ids": []string{}}
	case function == "getSubnet" && query["subnetId"] == "own-ipv6":
		result = map[string]any{"id": "own-ipv6", "networkId": "own-network", "cidr": "fd61::/64"}
	default:
		return c.cloud.Call(args)
	}
	return resource.NewPropertyMapFromMap(result), nil
}

func tryAddressed(t *testing.T, edits ...edit) (*addressingCloud, error) {
	c, args := &addressingCloud{cloud: newCloud(t)}, clusterArgs()
	c.ranges.Store("external-ipv6", "2001:db8::/64")
	c.ranges.Store("own-subnet", "10.0.0.0/24")
	c.ranges.Store("own-ipv6", "fd61::/64")
	for _, change := range edits {
		change(args)
	}
	return c, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewHATalosCluster(ctx, "prod", args)
		return err
	}, pulumi.WithMocks("project", "stack", c))
}

func addressed(t *testing.T, edits ...edit) *addressingCloud {
	t.Helper()
	c, err := tryAddressed(t, edits...)
	require.NoError(t, err)
	return c
}

func nodeRanges(ranges ...string) edit {
	return func(a *components.HATalosClusterArgs) {
		a.Network = &components.NetworkArgs{NodeCIDRs: pulumi.ToStringArray(ranges)}
	}
}

// twoRegions has its control planes in GRA7, and a private worker in GRA9.
func twoRegions(a *components.HATalosClusterArgs) {
	a.OpenStack = &components.OpenStackArgs{
		ExternalNetwork: pulumi.String("Ext-Net"), SharedNetwork: pulumi.String("vrack"),
		Regions: []components.RegionArgs{{Name: "GRA7", Number: 2}, {Name: "GRA9", Number: 3}},
	}
	a.ControlPlanes[0].Region, a.Workers[0].Region = "GRA7", " gra9"
	nodeRanges("fd60::/56", "172.16.0.0/16")(a)
}
