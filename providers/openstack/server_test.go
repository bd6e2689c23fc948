package openstack_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/components"
)

// A new name deletes what live stacks have under the old one.
func TestChildrenKeepTheirNames(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.ControlPlanes[0].Count, args.Workers[0].Public = 1, true
	})
	require.Equal(t, []string{
		"FloatingIp prod.endpoint.floating-ip", "FloatingIp prod.general-1-floating-ip",
		"Image prod.image.v1-12-6",
		"Instance prod.cp-1", "Instance prod.general-1",
		"Member prod.endpoint.kubernetes-cp-1", "Member prod.endpoint.talos-cp-1",
		"Network prod.network",
		"Port prod.cp-1-port", "Port prod.endpoint.vip", "Port prod.general-1-port",
		"Router prod.router",
		"SecGroup prod.controlplane", "SecGroup prod.worker",
		"ServerGroup prod.controlplane",
		"Subnet prod.subnet-ipv4",
	}, c.Keys("FloatingIp", "Image", "Instance", "Member", "Network", "Port", "Router", "SecGroup", "ServerGroup", "Subnet"))
	c.Get("SecGroupRule prod.etcd-controlplane-to-controlplane-ipv4")
}

func TestServersIgnoreWhatWouldTakeThemAllDown(t *testing.T) {
	server := cluster(t, unchanged).Get("Instance prod.cp-1")
	require.True(t, server.Inputs["userData"].IsSecret())
	require.True(t, server.RegisterRPC.GetDeleteBeforeReplace())
	harmless := []string{"name", "networks", "tags", "region"}
	for input := range server.Inputs {
		require.Contains(t, append(harmless, server.RegisterRPC.GetIgnoreChanges()...), string(input))
	}
}

func TestBootFromVolumeAndZones(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.OpenStack.VolumeType = pulumi.String("ssd")
		args.ControlPlanes[0].DiskGB, args.ControlPlanes[0].Zones = 50, []string{"a", "b"}
	})
	server := c.Inputs("Instance prod.cp-2")
	require.NotContains(t, server, "imageId")
	require.Equal(t, "b", server["availabilityZone"])
	require.Equal(t, []any{map[string]any{
		"uuid": "prod.image.v1-12-6-id", "sourceType": "image", "destinationType": "volume",
		"bootIndex": 0.0, "volumeSize": 50.0, "volumeType": "ssd", "deleteOnTermination": true,
	}}, server["blockDevices"])
	require.NotContains(t, c.Inputs("Instance prod.general-1"), "blockDevices")
}

func TestShapeIsComparedWithTheLiveServer(t *testing.T) {
	for title, tc := range map[string]struct {
		built map[string]any
		want  string
	}{
		"another flavor":   {map[string]any{"flavorName": "m1.small"}, "controlPlanes[0].size"},
		"another zone":     {map[string]any{"availabilityZone": "b"}, "controlPlanes[0].zones"},
		"a volume":         {map[string]any{"blockDevices": []any{map[string]any{"volumeSize": 20}}}, "controlPlanes[0].diskGb"},
		"a retired flavor": {map[string]any{"flavorName": "", "flavorId": ""}, ""},
	} {
		t.Run(title, func(t *testing.T) {
			c := newCloud(t)
			c.built = tc.built
			err := c.tryCluster(func(args *components.HATalosClusterArgs) {
				args.ControlPlanes[0].Zones, args.Workers = []string{"a"}, nil
			})
			if tc.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.want)
			}
		})
	}
}

func TestFlavorsAndImagesByNameOrID(t *testing.T) {
	const imageID = "0b5f5f0e-8f0c-4c57-9d2b-3d5c1f6a7e01"
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.OpenStack.Image = pulumi.String("talos")
		args.Workers[0].Image, args.Workers[0].Size = pulumi.String(imageID), pulumi.String("42")
	})
	require.Empty(t, c.Keys("Image"))
	require.Subset(t, c.Inputs("Instance prod.cp-1"), map[string]any{"imageId": "talos-id", "flavorName": "m1.medium"})
	require.Subset(t, c.Inputs("Instance prod.general-1"), map[string]any{"imageId": imageID, "flavorId": "42"})
}

func TestRegionReachesEveryResource(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) { args.OpenStack.Region = "GRA9" })
	for _, name := range c.Keys() {
		registered := c.Get(name)
		if strings.HasPrefix(registered.TypeToken, "openstack:") {
			require.Equal(t, "GRA9", c.Inputs(name)["region"], name)
		}
	}
}

func TestCallersProviderIsUsed(t *testing.T) {
	require.Equal(t, "soft-anti-affinity", cluster(t, unchanged).Inputs("ServerGroup prod.controlplane")["policies"])

	c := newCloud(t)
	require.NoError(t, c.run(func(ctx *pulumi.Context) error {
		var provider struct{ pulumi.ProviderResourceState }
		if err := ctx.RegisterResource("pulumi:providers:openstack", "mine", nil, &provider, pulumi.Version("3.15.2")); err != nil {
			return err
		}
		_, err := components.NewHATalosCluster(ctx, "prod", clusterArgs(), pulumi.Providers(&provider))
		return err
	}))
	for _, name := range c.Keys() {
		registered := c.Get(name)
		if strings.HasPrefix(registered.TypeToken, "openstack:") {
			require.Contains(t, registered.Provider, "::mine::", name)
		}
	}
	require.Equal(t, []any{"soft-anti-affinity"}, c.Inputs("ServerGroup prod.controlplane")["policies"], "version 3 needs a list")
}

// buildOf returns the factory's URL for an image, without its format.
func (c *cloud) buildOf(image string) string {
	return c.Get(image).RegisterRPC.GetReplacementTrigger().GetStringValue()
}

func TestTalosImageGoesToEachRegion(t *testing.T) {
	c := newCloud(t)
	require.NoError(t, c.run(func(ctx *pulumi.Context) error {
		_, err := components.NewTalosImage(ctx, "talos", &components.TalosImageArgs{
			TalosVersion: "1.12.6", Extensions: []string{"siderolabs/iscsi-tools"}, Format: "QCOW2",
			ImageFactoryURL: "https://factory.example.com/", Regions: []string{"GRA7", " GRA9", "GRA7"},
		})
		return err
	}))
	require.Equal(t, []string{"Image talos.v1-12-6-GRA7", "Image talos.v1-12-6-GRA9"}, c.Keys("Image"))
	require.Subset(t, c.Inputs("Image talos.v1-12-6-GRA9"), map[string]any{
		"region": "GRA9", "diskFormat": "qcow2", "decompress": false,
	})
	require.Equal(t, "https://factory.example.com/image/talos.schematic-id/v1.12.6/openstack-amd64", c.buildOf("Image talos.v1-12-6-GRA9"))
}

func TestTheGuestAgentGetsItsChannel(t *testing.T) {
	const image = "Image prod.image.v1-12-6"
	c := cluster(t, func(args *components.HATalosClusterArgs) { args.Extensions = []string{"qemu-guest-agent"} })
	require.Equal(t, map[string]any{"hw_qemu_guest_agent": "yes"}, c.Inputs(image)["properties"])
	require.NotContains(t, cluster(t, func(*components.HATalosClusterArgs) {}).Inputs(image), "properties")
}

func TestAPoolWithABuildOfItsOwnGetsAnImage(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.Extensions = []string{"iscsi-tools"}
		args.Workers[0].Extensions, args.Workers[0].Arch, args.Workers[0].SecureBoot = []string{"gvisor"}, "aarch64", new(true)
	})
	require.Equal(t, "prod.image.v1-12-6-id", c.Inputs("Instance prod.cp-1")["imageId"])
	require.Equal(t, "prod.general-image.v1-12-6-id", c.Inputs("Instance prod.general-1")["imageId"])
	image := c.Inputs("Image prod.general-image.v1-12-6")
	require.Equal(t, "https://factory.talos.dev/image/prod.general-schematic-id/v1.12.6/openstack-arm64-secureboot", c.buildOf("Image prod.general-image.v1-12-6"))
	require.Subset(t, image["properties"], map[string]any{"architecture": "aarch64", "os_secure_boot": "required"})
}

func TestAPoolKeepsItsOwnImageBesideTheClustersExtensions(t *testing.T) {
	c := cluster(t, func(args *components.HATalosClusterArgs) {
		args.Extensions, args.Workers[0].Image = []string{"iscsi-tools"}, pulumi.String("talos")
	})
	nodes := c.Inputs("Rollout prod.rollout")["nodes"].([]any)
	require.NotContains(t, nodes[0], "installer")
	require.Subset(t, nodes[len(nodes)-1].(map[string]any)["installer"], map[string]any{"keepSchematic": true})
}
