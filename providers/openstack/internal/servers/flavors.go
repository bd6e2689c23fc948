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
	// networkIDs are those of the pool's further networks.
	networkIDs input.List[string]
	// zones are looked up only for a pool with data disks.
	zones lookup.Zones
}

// NeedsUpload reports whether the pool takes the image that the cluster uploads.
func (f Flavor) NeedsUpload() bool { return !input.Given(f.imageID) }

// LookUp finds the sizes and images of some pools in one region. The path is that of the settings' image.
func LookUp(in *providers.Inputs, region binding.Region, settings Settings, imagePath string, cluster *plan.Cluster, pools []*plan.Pool) Flavors {
	cloud, flavors := lookup.In(in, region), Flavors{}
	var image input.Value[string]
	if input.Given(settings.Image) {
		image = cloud.ImageID(imagePath, settings.Image)
		if settings.Format != "" {
			in.Addf(property.ImageFormat, "applies only to an image that the cluster uploads; remove it, or %s", imagePath)
		}
	}
	for _, pool := range pools {
		flavor := Flavor{sizeIsID: checkSize(in, cloud, pool, cluster.NodesOf(pool)), imageID: image}
		if input.Given(pool.Image) {
			flavor.imageID = cloud.ImageID(pool.Path+".image", pool.Image)
		} else if pool.Arch == plan.ARM64 {
			flavor.imageID = input.Value[string]{} // The cluster's image is for the default architecture.
		}
		if flavor.networkIDs = findNetworks(in, cloud, cluster, pool); len(pool.DataDisks) > 0 {
			flavor.zones = cloud.Zones(pool.Path + ".dataDisks")
		}
		flavors[pool] = flavor
		tags.Check(&in.List, pool.Path+".tags", pool.Tags)
		checkGroups(in, pool)
	}
	checkNames(in, cloud, cluster, pools)
	return flavors
}
