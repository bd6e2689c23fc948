package components

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack"
)

// TalosImageArgs are the inputs of a Talos image for OpenStack.
type TalosImageArgs struct {
	// TalosVersion is the exact version, such as v1.12.6.
	TalosVersion string `pulumi:"talosVersion" schema:"required"`
	// Extensions are the Image Factory's system extensions to build in, such as siderolabs/iscsi-tools.
	Extensions []string `pulumi:"extensions"`
	// ImageFactoryURL is the Image Factory to download from. It defaults to https://factory.talos.dev.
	ImageFactoryURL string `pulumi:"imageFactoryUrl"`
	// Regions each get a copy. The default is the provider's region.
	Regions []string `pulumi:"regions"`
	// Format is the image's disk format. It defaults to raw.
	Format ImageFormat `pulumi:"format"`
	// Tags go on each copy.
	Tags map[string]string `pulumi:"tags"`
}

// TalosImage is a build of Talos from the Image Factory, uploaded to Glance. A cluster on OpenStack makes its own
// unless it is given one; make one yourself to share it between clusters.
type TalosImage struct {
	pulumi.ResourceState

	// ImageID is the Glance image's id in the first region.
	ImageID pulumi.StringOutput `pulumi:"imageId"`
	// ImageIDs holds the image's id in each of the regions that were listed.
	ImageIDs pulumi.StringMapOutput `pulumi:"imageIds"`
	// SchematicID is the Image Factory's id for Talos with the extensions.
	SchematicID pulumi.StringOutput `pulumi:"schematicId"`
	// URL is where the image was downloaded from.
	URL pulumi.StringOutput `pulumi:"url"`
}

// NewTalosImage checks the inputs, and registers the schematic and its image in each region.
func NewTalosImage(ctx *pulumi.Context, name string, args *TalosImageArgs, opts ...pulumi.ResourceOption) (*TalosImage, error) {
	component, given := &TalosImage{}, orZero(args)
	in, err := begin(ctx, TalosImageToken, name, component, opts)
	if err != nil {
		return nil, err
	}
	if plugin.Oversized(&in.List, args) {
		return nil, conclude(in)
	}
	image := openstack.Image{
		Factory: plan.ParseImageFactory(&in.List, "imageFactoryUrl", given.ImageFactoryURL),
		Version: "v" + plan.ParseTalosVersion(&in.List, "talosVersion", given.TalosVersion).String(),
		Format:  openstack.ParseImageFormat(&in.List, "format", given.Format),
	}
	image.Extensions = plan.ParseExtensions(&in.List, "extensions", given.Extensions)
	openstack.CheckTags(&in.List, "tags", given.Tags)
	if err := conclude(in); err != nil {
		return nil, err
	}

	scope := providers.Scope{Ctx: ctx, Parent: component, Name: name, Label: name, Tags: given.Tags, After: in.Sources}
	if image.SchematicID, err = newSchematic(scope, image.Extensions, image.Factory); err != nil {
		return nil, err
	}
	_, err = component.upload(scope, image, given.Regions)
	return component, err
}

// newClusterImage makes the TalosImage of a cluster that was given none, and returns its id in each region.
func newClusterImage(
	parent providers.Scope, cluster *plan.Cluster, schematicID pulumi.StringOutput, regions []string, format string,
) (map[string]pulumi.StringOutput, error) {
	component, scope := &TalosImage{}, parent
	scope.Parent, scope.Name = component, parent.Child("image")
	if err := parent.Ctx.RegisterComponentResource(TalosImageToken, scope.Name, component, pulumi.Parent(parent.Parent)); err != nil {
		return nil, err
	}
	return component.upload(scope, openstack.Image{
		Factory:     cluster.ImageFactory,
		SchematicID: schematicID,
		Version:     "v" + cluster.Talos.String(),
		Format:      openstack.ImageFormat(format),
		Extensions:  cluster.Extensions,
	}, regions)
}

func (c *TalosImage) upload(scope providers.Scope, image openstack.Image, typedRegions []string) (map[string]pulumi.StringOutput, error) {
	ids, named := map[string]pulumi.StringOutput{}, pulumi.StringMap{}
	for i, region := range regionsOf(typedRegions) {
		id, err := image.Upload(scope, region)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			c.ImageID = id
		}
		if ids[region] = id; region != "" {
			named[region] = id
		}
	}
	c.ImageIDs, c.SchematicID, c.URL = named.ToStringMapOutput(), image.SchematicID, image.URL()
	return ids, finish(scope.Ctx, c)
}

// regionsOf drops stray spaces, blanks and repeats. With none left, it returns "", which is the provider's region.
func regionsOf(typed []string) []string {
	regions := make([]string, len(typed))
	for i, region := range typed {
		regions[i] = strings.TrimSpace(region)
	}
	if regions = distinct(regions); len(regions) == 0 {
		return []string{""}
	}
	return regions
}
