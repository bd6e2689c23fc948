package openstack

import (
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/servers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// ImageToken is the type of the component that holds a Talos image.
const ImageToken = servers.ImageToken

// Image is a build of Talos, and the regions that are to get a copy.
type Image struct {
	servers.Image
	regions []binding.Region
}

// CheckImage checks what concerns Glance among the inputs of a TalosImage. Without regions, the provider's own gets the image.
func CheckImage(in *providers.Inputs, format ImageFormat, regions []string) Image {
	image := Image{Image: servers.Image{Format: parseImageFormat(&in.List, "format", format)}}
	tags.Check(&in.List, "tags", in.Tags)
	for _, typed := range regions {
		if region := binding.Region(strings.TrimSpace(typed)); region != "" && !slices.Contains(image.regions, region) {
			image.regions = append(image.regions, region)
		}
	}
	if len(image.regions) == 0 {
		image.regions = []binding.Region{""}
	}
	return image
}

// Upload puts the image into its regions.
func (i Image) Upload(scope providers.Scope) (servers.Images, error) {
	return i.Image.Upload(scope, i.regions)
}
