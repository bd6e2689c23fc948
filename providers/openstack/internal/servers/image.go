package servers

import (
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// ImageToken is the type of the component that holds an image's copies.
const ImageToken = "hatalos:index:TalosImage"

// Format is the disk format of a Glance image.
type Format string

// The formats.
const (
	Raw   Format = "raw"
	QCOW2 Format = "qcow2"
)

// Image is a build of Talos at an Image Factory.
type Image struct {
	// Factory is the factory's URL, without a trailing slash.
	Factory     string
	SchematicID pulumi.StringOutput
	// Version has its "v".
	Version string
	Format  Format
	// Extensions are those of the schematic.
	Extensions []string
}

// URL is where the factory serves the disk.
func (i Image) URL() pulumi.StringOutput {
	suffix := "raw.xz"
	if i.Format == QCOW2 {
		suffix = "qcow2"
	}
	return pulumi.Sprintf("%s/image/%s/%s/openstack-amd64.%s", i.Factory, i.SchematicID, i.Version, suffix)
}

// properties asks Nova for the guest agent's channel, without which its service waits, and Talos's boot with it.
func (i Image) properties() pulumi.StringMapInput {
	if !slices.Contains(i.Extensions, "siderolabs/qemu-guest-agent") {
		return nil
	}
	return pulumi.StringMap{"hw_qemu_guest_agent": pulumi.String("yes")}
}

// Images are the copies of an image.
type Images struct {
	ByRegion map[binding.Region]pulumi.StringOutput
	// First is the id in the first region, and Named has those in the regions that have a name.
	First pulumi.StringOutput
	Named pulumi.StringMap
}

// Upload puts the image into each region, as children of the scope's component, and records that component's outputs.
func (i Image) Upload(scope providers.Scope, regions []binding.Region) (Images, error) {
	images := Images{ByRegion: map[binding.Region]pulumi.StringOutput{}, Named: pulumi.StringMap{}}
	for _, region := range regions {
		id, err := i.upload(scope, region)
		if err != nil {
			return images, err
		}
		if images.ByRegion[region] = id; region != "" {
			images.Named[string(region)] = id
		}
	}
	images.First = images.ByRegion[regions[0]]
	return images, scope.Ctx.RegisterResourceOutputs(scope.Parent, pulumi.Map{
		"imageId": images.First, "imageIds": images.Named, "schematicId": i.SchematicID, "url": i.URL(),
	})
}

// UploadOnce returns a function that makes a cluster's own image in some regions, when it is first called.
func UploadOnce(scope providers.Scope, cluster *plan.Cluster, schematicID pulumi.StringOutput, format Format, regions []binding.Region) func() (Images, error) {
	image := Image{Factory: cluster.ImageFactory, SchematicID: schematicID, Version: "v" + cluster.Talos.String(), Format: format, Extensions: cluster.Extensions}
	return sync.OnceValues(func() (Images, error) {
		child, err := scope.Component(ImageToken, "image")
		if err != nil {
			return Images{}, err
		}
		return image.Upload(child, regions)
	})
}

// upload puts the image into a region, and returns its id. Glance does not unpack what it
// downloads itself, so the provider fetches the disk, unpacks it and uploads it.
func (i Image) upload(scope providers.Scope, region binding.Region) (pulumi.StringOutput, error) {
	// With the version in the name, an old image that Glance will not delete has a URN of its own to drop from the state.
	parts := []string{strings.ReplaceAll(i.Version, ".", "-")}
	if region != "" {
		parts = append(parts, strings.ReplaceAll(string(region), ".", "-"))
	}
	image, err := binding.NewImage(scope.Ctx, scope.Child(parts...), binding.ImageArgs{
		Region:          region.Input(),
		Name:            pulumi.String(scope.Label + "-talos-" + i.Version),
		ImageSourceURL:  i.URL(),
		Decompress:      pulumi.Bool(i.Format == Raw),
		ContainerFormat: pulumi.String("bare"),
		DiskFormat:      pulumi.String(i.Format),
		Properties:      i.properties(),
		Tags:            tags.List(scope.Tags),
	}, scope.Options(binding.RebuildIfFailed())...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return image.ID().ToStringOutput(), nil
}
