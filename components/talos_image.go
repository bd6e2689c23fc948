package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/component"
	"github.com/hatalos/pulumi-hatalos/components/internal/schematic"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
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
	// Regions are the regions that get a copy of the image. The default is the provider's region.
	Regions []string `pulumi:"regions"`
	// Format is the image's disk format. It defaults to qcow2.
	Format ImageFormat `pulumi:"format"`
	// Tags are key-value pairs that are put on each copy of the image.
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
	c, given := &TalosImage{}, orZero(args)
	in, err := component.Register(ctx, TalosImageToken, name, c, args, opts)
	if err != nil {
		return nil, err
	}
	in.Tags = given.Tags
	image := openstack.CheckImage(in, given.Format, given.Regions)
	image.Factory = plan.ParseImageFactory(&in.List, "imageFactoryUrl", given.ImageFactoryURL)
	image.Version = "v" + plan.ParseTalosVersion(&in.List, "talosVersion", given.TalosVersion).String()
	image.Extensions = plan.ParseExtensions(&in.List, "extensions", given.Extensions)
	if err := component.Refusal(in); err != nil {
		return nil, err
	}

	scope := component.Scope(in, name, name)
	if image.SchematicID, err = schematic.NewFactory(scope, image.Factory).ID(plan.SchematicOf(image.Extensions)); err != nil {
		return nil, err
	}
	copies, err := image.Upload(scope)
	c.ImageID, c.ImageIDs, c.SchematicID, c.URL = copies.First, copies.Named.ToStringMapOutput(), image.SchematicID, image.URL()
	return c, err
}
