package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// NetworkInterface is a network card, which can outlive its instance.
type NetworkInterface struct {
	pulumi.CustomResourceState

	SubnetID       pulumi.StringOutput      `pulumi:"subnetId"`
	PrivateIP      pulumi.StringOutput      `pulumi:"privateIp"`
	PrivateDNSName pulumi.StringOutput      `pulumi:"privateDnsName"`
	IPv6Addresses  pulumi.StringArrayOutput `pulumi:"ipv6Addresses"`
}

// NetworkInterfaceArgs are the inputs of [NewNetworkInterface].
type NetworkInterfaceArgs struct {
	SubnetID         pulumi.StringInput      `pulumi:"subnetId"`
	SecurityGroups   pulumi.StringArrayInput `pulumi:"securityGroups"`
	IPv6AddressCount pulumi.IntInput         `pulumi:"ipv6AddressCount"`
	Tags             pulumi.StringMapInput   `pulumi:"tags"`
}

// NewNetworkInterface registers the resource.
func NewNetworkInterface(ctx *pulumi.Context, name string, args *NetworkInterfaceArgs, opts ...pulumi.ResourceOption) (*NetworkInterface, error) {
	return bindings.Register[NetworkInterface](ctx, PluginVersion, "aws:ec2/networkInterface:NetworkInterface", name, *args, opts)
}

// Instance is a machine.
type Instance struct {
	pulumi.CustomResourceState

	InstanceType     pulumi.StringOutput `pulumi:"instanceType"`
	AvailabilityZone pulumi.StringOutput `pulumi:"availabilityZone"`
	RootBlockDevice  pulumi.MapOutput    `pulumi:"rootBlockDevice"`
}

// InstanceArgs are the inputs of [NewInstance].
type InstanceArgs struct {
	AMI                pulumi.StringInput    `pulumi:"ami"`
	InstanceType       pulumi.StringInput    `pulumi:"instanceType"`
	UserDataBase64     pulumi.StringInput    `pulumi:"userDataBase64"`
	IAMInstanceProfile pulumi.StringInput    `pulumi:"iamInstanceProfile"`
	NetworkInterfaces  []InstanceInterface   `pulumi:"networkInterfaces"`
	RootBlockDevice    *RootBlockDevice      `pulumi:"rootBlockDevice"`
	MetadataOptions    *MetadataOptions      `pulumi:"metadataOptions"`
	Tags               pulumi.StringMapInput `pulumi:"tags"`
}

// NewInstance registers the resource.
func NewInstance(ctx *pulumi.Context, name string, args *InstanceArgs, opts ...pulumi.ResourceOption) (*Instance, error) {
	return bindings.Register[Instance](ctx, PluginVersion, "aws:ec2/instance:Instance", name, *args, opts)
}

// InstanceInterface is a network card that an instance boots with.
type InstanceInterface struct {
	DeviceIndex         pulumi.IntInput    `pulumi:"deviceIndex"`
	NetworkInterfaceID  pulumi.StringInput `pulumi:"networkInterfaceId"`
	DeleteOnTermination pulumi.BoolInput   `pulumi:"deleteOnTermination"`
}

// RootBlockDevice is an instance's first disk.
type RootBlockDevice struct {
	VolumeType          pulumi.StringInput    `pulumi:"volumeType"`
	VolumeSize          pulumi.IntInput       `pulumi:"volumeSize"`
	Encrypted           pulumi.BoolInput      `pulumi:"encrypted"`
	KMSKeyID            pulumi.StringInput    `pulumi:"kmsKeyId"`
	DeleteOnTermination pulumi.BoolInput      `pulumi:"deleteOnTermination"`
	Tags                pulumi.StringMapInput `pulumi:"tags"`
}

// MetadataOptions is who may read the metadata service.
type MetadataOptions struct {
	HTTPEndpoint            pulumi.StringInput `pulumi:"httpEndpoint"`
	HTTPTokens              pulumi.StringInput `pulumi:"httpTokens"`
	HTTPPutResponseHopLimit pulumi.IntInput    `pulumi:"httpPutResponseHopLimit"`
}
