package servers

import (
	"cmp"
	"slices"
	"strings"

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
	// Format is empty unless the program names one.
	Format Format
	// Extensions are those of the schematic.
	Extensions []string
	// Arch is empty for amd64.
	Arch       plan.Arch
	SecureBoot bool
}

// URL is where the factory serves the disk.
func (i Image) URL() pulumi.StringOutput {
	suffix := "qcow2"
	if i.Format == Raw {
		suffix = "raw.xz"
	}
	return pulumi.Sprintf("%s.%s", i.build(), suffix)
}

// build is the URL without its format.
func (i Image) build() pulumi.StringOutput {
	name := "openstack-" + string(cmp.Or(i.Arch, plan.AMD64))
	if i.SecureBoot {
		name += "-secureboot"
	}
	return pulumi.Sprintf("%s/image/%s/%s/%s", i.Factory, i.SchematicID, i.Version, name)
}

// properties tell Nova what the image needs of a server.
func (i Image) properties() pulumi.StringMapInput {
	properties := map[string]string{}
	// Without the guest agent's channel its service waits, and Talos's boot with it.
	if slices.Contains(i.Extensions, "siderolabs/qemu-guest-agent") {
		properties["hw_qemu_guest_agent"] = "yes"
	}
	if i.SecureBoot {
		properties["hw_firmware_type"], properties["hw_machine_type"], properties["os_secure_boot"] = "uefi", "q35", "required"
	}
	if i.Arch == plan.ARM64 {
		properties["hw_firmware_type"], properties["hw_machine_type"], properties["architecture"] = "uefi", "virt", "aarch64"
	}
	if len(properties) == 0 {
		return nil
	}
	return pulumi.ToStringMap(properties)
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

// Uploads makes a cluster's images, each when a server first needs it.
type Uploads struct {
	Scope      providers.Scope
	Cluster    *plan.Cluster
	Schematics providers.Schematics
	Format     Format
	// Regions get the image that pools share.
	Regions []binding.Region

	// made has the shared image under nil.
	made map[*plan.Pool]Images
}

// SharesImage reports whether the cluster's image suits a pool.
func SharesImage(cluster *plan.Cluster, pool *plan.Pool) bool {
	return !pool.OwnSchematic && pool.Arch == plan.AMD64 && pool.Schematic.SecureBoot == cluster.Schematic.SecureBoot
}

// For returns the id of a pool's image in its region.
func (u *Uploads) For(pool *plan.Pool, region binding.Region) (pulumi.StringOutput, error) {
	owner, scope, part, regions := pool, u.Scope, pool.Name+"-image", []binding.Region{region}
	if SharesImage(u.Cluster, pool) {
		owner, part, regions = nil, "image", u.Regions
	} else {
		scope.Label += "-" + pool.Name
	}
	if images, made := u.made[owner]; made {
		return images.ByRegion[region], nil
	}
	child, err := scope.Component(ImageToken, part)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	images, err := Image{
		Factory: u.Cluster.ImageFactory, SchematicID: u.Schematics.Of(pool), Version: "v" + u.Cluster.Talos.String(), Format: u.Format,
		Extensions: pool.Schematic.Contents().Extensions, Arch: pool.Arch, SecureBoot: pool.Schematic.SecureBoot,
	}.Upload(child, regions)
	if u.made == nil {
		u.made = map[*plan.Pool]Images{}
	}
	u.made[owner] = images
	return images.ByRegion[region], err
}

// upload puts the image into a region, and returns its id.
func (i Image) upload(scope providers.Scope, region binding.Region) (pulumi.StringOutput, error) {
	// With the version in the name, an old image that Glance will not delete has a URN of its own to drop from the state.
	parts := []string{strings.ReplaceAll(i.Version, ".", "-")}
	if region != "" {
		parts = append(parts, strings.ReplaceAll(string(region), ".", "-"))
	}
	download, err := startRelay(scope, i.URL())
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	// Where the disk comes from differs in each run, so the trigger says when it is another.
	firstUploadOnly := []string{"imageSourceUrl", "imageCachePath"}
	if i.Format == "" { // The default of 0.1 was raw.
		firstUploadOnly = append(firstUploadOnly, "diskFormat", "decompress")
	}
	image, err := binding.NewImage(scope.Ctx, scope.Child(parts...), binding.ImageArgs{
		Region:          region.Input(),
		Name:            pulumi.String(scope.Label + "-talos-" + i.Version),
		ImageSourceURL:  download.url,
		ImageCachePath:  download.folder,
		Decompress:      pulumi.Bool(i.Format == Raw),
		ContainerFormat: pulumi.String("bare"),
		DiskFormat:      pulumi.String(cmp.Or(i.Format, QCOW2)),
		Properties:      i.properties(),
		Tags:            tags.List(scope.Tags),
	}, scope.Options(binding.RebuildIfFailed(), pulumi.IgnoreChanges(firstUploadOnly), pulumi.ReplacementTrigger(i.build()))...)
	if err != nil {
		download.stop()
		return pulumi.StringOutput{}, err
	}
	return download.stopAfter(image.ID().ToStringOutput()), nil
}
