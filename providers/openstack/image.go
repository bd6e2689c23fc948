package openstack

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Image is a build of Talos at an Image Factory.
type Image struct {
	// Factory is the factory's URL, without a trailing slash.
	Factory     string
	SchematicID pulumi.StringOutput
	// Version has its "v".
	Version string
	Format  ImageFormat
	// Extensions are those of the schematic.
	Extensions []string
}

// ParseImageFormat returns the format that was typed, or the default.
func ParseImageFormat(problems *problem.List, path string, typed ImageFormat) ImageFormat {
	return oneOf(problems, path, typed, ImageFormatRaw, ImageFormatQCOW2)
}

// URL is where the factory serves the disk.
func (i Image) URL() pulumi.StringOutput {
	suffix := "raw.xz"
	if i.Format == ImageFormatQCOW2 {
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

// Upload puts the image into a region ("" for the provider's own), and returns its id. Glance does not unpack what it
// downloads itself, so the provider fetches the disk, unpacks it and uploads it.
func (i Image) Upload(scope providers.Scope, region string) (pulumi.StringOutput, error) {
	// With the version in the name, an old image that Glance will not delete has a URN of its own to drop from the state.
	parts := []string{strings.ReplaceAll(i.Version, ".", "-")}
	if region != "" {
		parts = append(parts, strings.ReplaceAll(region, ".", "-"))
	}
	image, err := binding.NewImage(scope.Ctx, scope.Child(parts...), binding.ImageArgs{
		Region:          regionInput(region),
		Name:            pulumi.String(scope.Label + "-talos-" + i.Version),
		ImageSourceURL:  i.URL(),
		Decompress:      pulumi.Bool(i.Format == ImageFormatRaw),
		ContainerFormat: pulumi.String("bare"),
		DiskFormat:      pulumi.String(i.Format),
		Properties:      i.properties(),
		Tags:            tagList(scope.Tags),
	}, scope.Options(rebuildIfFailed())...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return image.ID().ToStringOutput(), nil
}
