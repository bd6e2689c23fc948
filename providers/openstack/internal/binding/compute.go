package binding

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/providers"
)

// ServerGroup is a placement policy for servers.
type ServerGroup struct {
	pulumi.CustomResourceState
}

// ServerGroupArgs are the inputs of [NewServerGroup].
type ServerGroupArgs struct {
	Region pulumi.StringPtrInput `pulumi:"region"`
	Name   pulumi.StringInput    `pulumi:"name"`
	// Policies is a string from version 5 of the plugin on, and a list of one string before. Version 5 also takes
	// the list, with a warning.
	Policies pulumi.Input `pulumi:"policies"`
}

// NewServerGroup registers the resource.
func NewServerGroup(
	ctx *pulumi.Context, name string, args ServerGroupArgs, opts ...pulumi.ResourceOption,
) (*ServerGroup, error) {
	return register[ServerGroup](ctx, "openstack:compute/serverGroup:ServerGroup", name, args, opts)
}

// Instance is a Nova server.
type Instance struct {
	pulumi.CustomResourceState

	FlavorID         pulumi.StringOutput   `pulumi:"flavorId"`
	FlavorName       pulumi.StringOutput   `pulumi:"flavorName"`
	AvailabilityZone pulumi.StringOutput   `pulumi:"availabilityZone"`
	BlockDevices     pulumi.MapArrayOutput `pulumi:"blockDevices"`
}

// InstanceArgs are the inputs of [NewInstance].
type InstanceArgs struct {
	Region           pulumi.StringPtrInput   `pulumi:"region"`
	Name             pulumi.StringInput      `pulumi:"name"`
	FlavorID         pulumi.StringInput      `pulumi:"flavorId"`
	FlavorName       pulumi.StringInput      `pulumi:"flavorName"`
	ImageID          pulumi.StringInput      `pulumi:"imageId"`
	AvailabilityZone pulumi.StringInput      `pulumi:"availabilityZone"`
	UserData         pulumi.StringInput      `pulumi:"userData"`
	ConfigDrive      pulumi.BoolInput        `pulumi:"configDrive"`
	Networks         []InstanceNetwork       `pulumi:"networks"`
	BlockDevices     []BlockDevice           `pulumi:"blockDevices"`
	SchedulerHints   []SchedulerHint         `pulumi:"schedulerHints"`
	Metadata         pulumi.Input            `pulumi:"metadata"`
	Tags             pulumi.StringArrayInput `pulumi:"tags"`
}

// NewInstance registers the resource.
func NewInstance(ctx *pulumi.Context, name string, args InstanceArgs, opts ...pulumi.ResourceOption) (*Instance, error) {
	if ctx.DryRun() { // The plugin's plan holds the user data in this output.
		opts = append(opts, pulumi.AdditionalSecretOutputs([]string{"__meta"}))
	}
	return register[Instance](ctx, "openstack:compute/instance:Instance", name, args, opts)
}

// InstanceNetwork is a port that a server boots with.
type InstanceNetwork struct {
	Port pulumi.StringInput `pulumi:"port"`
}

// BlockDevice is a disk of a server.
type BlockDevice struct {
	UUID                pulumi.StringInput `pulumi:"uuid"`
	SourceType          pulumi.StringInput `pulumi:"sourceType"`
	DestinationType     pulumi.StringInput `pulumi:"destinationType"`
	BootIndex           pulumi.IntInput    `pulumi:"bootIndex"`
	VolumeSize          pulumi.IntInput    `pulumi:"volumeSize"`
	VolumeType          pulumi.StringInput `pulumi:"volumeType"`
	DeleteOnTermination pulumi.BoolInput   `pulumi:"deleteOnTermination"`
}

// SchedulerHint is the group that a server joins.
type SchedulerHint struct {
	Group pulumi.StringInput `pulumi:"group"`
}

// Policy returns [ServerGroupArgs.Policies] in a form that the parent's provider takes. The version of a provider
// that the caller passed is not known, so that gets the list.
func Policy(parent pulumi.Resource, policy string) pulumi.Input {
	if providers.HasOwnProvider(parent, "openstack") {
		return pulumi.ToStringArray([]string{policy})
	}
	return pulumi.String(policy)
}
