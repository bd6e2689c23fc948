package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Volume is a Cinder volume.
type Volume struct {
	pulumi.CustomResourceState
}

// VolumeArgs are the inputs of [NewVolume].
type VolumeArgs struct {
	Region             pulumi.StringPtrInput `pulumi:"region"`
	Name               pulumi.StringInput    `pulumi:"name"`
	Size               pulumi.IntInput       `pulumi:"size"`
	VolumeType         pulumi.StringInput    `pulumi:"volumeType"`
	AvailabilityZone   pulumi.StringInput    `pulumi:"availabilityZone"`
	EnableOnlineResize pulumi.BoolInput      `pulumi:"enableOnlineResize"`
}

// NewVolume registers the resource.
func NewVolume(ctx *pulumi.Context, name string, args VolumeArgs, opts ...pulumi.ResourceOption) (*Volume, error) {
	return register[Volume](ctx, "openstack:blockstorage/volume:Volume", name, args, opts)
}

// VolumeAttach is a volume's place on a server.
type VolumeAttach struct {
	pulumi.CustomResourceState
}

// VolumeAttachArgs are the inputs of [NewVolumeAttach].
type VolumeAttachArgs struct {
	Region     pulumi.StringPtrInput `pulumi:"region"`
	InstanceID pulumi.StringInput    `pulumi:"instanceId"`
	VolumeID   pulumi.StringInput    `pulumi:"volumeId"`
}

// NewVolumeAttach registers the resource.
func NewVolumeAttach(ctx *pulumi.Context, name string, args VolumeAttachArgs, opts ...pulumi.ResourceOption) (*VolumeAttach, error) {
	return register[VolumeAttach](ctx, "openstack:compute/volumeAttach:VolumeAttach", name, args, opts)
}

// ZonesQuery selects a service's zones that are available.
type ZonesQuery struct {
	Region *string `pulumi:"region"`
}

// Zones lists availability zones.
type Zones struct {
	Names []string `pulumi:"names"`
}

// LookupServerZones lists Nova's.
func LookupServerZones(ctx *pulumi.Context, query ZonesQuery, opts ...pulumi.InvokeOption) (Zones, error) {
	return invoke[Zones](ctx, "openstack:compute/getAvailabilityZones:getAvailabilityZones", query, opts)
}

// LookupVolumeZones lists Cinder's.
func LookupVolumeZones(ctx *pulumi.Context, query ZonesQuery, opts ...pulumi.InvokeOption) (Zones, error) {
	return invoke[Zones](ctx, "openstack:blockstorage/getAvailabilityZonesV3:getAvailabilityZonesV3", query, opts)
}
