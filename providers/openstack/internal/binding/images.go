package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Image is a Glance image.
type Image struct {
	pulumi.CustomResourceState
}

// ImageArgs are the inputs of [NewImage].
type ImageArgs struct {
	Region          pulumi.StringPtrInput   `pulumi:"region"`
	Name            pulumi.StringInput      `pulumi:"name"`
	ImageSourceURL  pulumi.StringInput      `pulumi:"imageSourceUrl"`
	ImageCachePath  pulumi.StringInput      `pulumi:"imageCachePath"`
	Decompress      pulumi.BoolInput        `pulumi:"decompress"`
	ContainerFormat pulumi.StringInput      `pulumi:"containerFormat"`
	DiskFormat      pulumi.StringInput      `pulumi:"diskFormat"`
	Properties      pulumi.StringMapInput   `pulumi:"properties"`
	Tags            pulumi.StringArrayInput `pulumi:"tags"`
}

// NewImage registers the resource.
func NewImage(ctx *pulumi.Context, name string, args ImageArgs, opts ...pulumi.ResourceOption) (*Image, error) {
	return register[Image](ctx, "openstack:images/image:Image", name, args, opts)
}
