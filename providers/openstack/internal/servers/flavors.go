package servers

import (
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// Settings are the inputs that concern servers, in any topology.
type Settings struct {
	// Image is the user's own. Without one, the cluster uploads one in Format.
	Image  input.Value[string]
	Format Format
	// FormatGiven says that the program named the format.
	FormatGiven bool
	// GroupPolicy is Nova's for the control planes, or empty for no server group.
	GroupPolicy string
	VolumeType  input.Value[string]
	ConfigDrive bool
}

// Flavors hold what the cloud said about each pool's size and image.
type Flavors map[*plan.Pool]Flavor

// Flavor is what a pool's servers are made from.
type Flavor struct {
	sizeIsID bool
	// imageID is not given for a pool that takes the image which the cluster uploads.
	imageID input.Value[string]
}

// NeedsUpload reports whether the pool takes the image that the cluster uploads.
func (f Flavor) NeedsUpload() bool { return !input.Given(f.imageID) }

// LookUp finds the sizes and images of some pools in one region. The path is that of the settings' image.
func LookUp(in *providers.Inputs, region binding.Region, settings Settings, imagePath string, pools []*plan.Pool) Flavors {
	cloud, flavors := lookup.In(in, region), Flavors{}
	var image input.Value[string]
	if input.Given(settings.Image) {
		image = cloud.ImageID(imagePath, settings.Image)
		if settings.FormatGiven {
			in.Addf(property.ImageFormat, "applies only to an image that the cluster uploads; remove it, or %s", imagePath)
		}
	}
	for _, pool := range pools {
		flavor := Flavor{sizeIsID: cloud.IsFlavorID(pool.Path+".size", pool.Size), imageID: image}
		if input.Given(pool.Image) {
			flavor.imageID = cloud.ImageID(pool.Path+".image", pool.Image)
		} else if pool.Arch == plan.ARM64 {
			flavor.imageID = input.Value[string]{} // The cluster's image is for the default architecture.
		}
		flavors[pool] = flavor
		tags.Check(&in.List, pool.Path+".tags", pool.Tags)
	}
	return flavors
}
