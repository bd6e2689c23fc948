package aws

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Args are the settings of a cluster or an endpoint on AWS. The region and the credentials are the AWS provider's.
// With none of these set, a cluster gets a new VPC over three zones and the official Talos AMI.
type Args struct {
	// Zones are up to three availability zones for the new VPC, such as eu-west-1a. By default they are those that
	// pools name, and then the region's first. They cannot change later.
	Zones []string `pulumi:"zones"`
	// NatGateways says how private nodes of the new VPC reach the internet. The default is perZone.
	NatGateways NatGateways `pulumi:"natGateways"`
	// DualStack gives nodes, pods, services and the load balancers IPv6 beside IPv4. A new VPC gets a range from AWS; your
	// own must have one, and so must its subnets. It needs endpoint kind nlb, and cannot change in a live cluster.
	DualStack bool `pulumi:"dualStack"`

	// VpcID is an existing VPC to use instead of a new one. An ApiEndpointPair on its own requires it.
	VpcID pulumi.StringInput `pulumi:"vpcId"`
	// PrivateSubnetIDs are subnets of the existing VPC, one a zone, for private nodes and the internal load balancer.
	// They need a route to a NAT gateway. They cannot change later.
	PrivateSubnetIDs pulumi.StringArrayInput `pulumi:"privateSubnetIds"`
	// PublicSubnetIDs are subnets of the existing VPC, one a zone, for public nodes and the internet-facing load
	// balancer. They need a route to an internet gateway. They cannot change later.
	PublicSubnetIDs pulumi.StringArrayInput `pulumi:"publicSubnetIds"`

	// Ami is the id of a Talos AMI of talosVersion for new instances, instead of the official one. A pool's image
	// overrides it.
	Ami pulumi.StringInput `pulumi:"ami"`
	// KmsKeyArn is the key that encrypts the disks, instead of the account's default for EBS. It cannot change later.
	KmsKeyArn pulumi.StringInput `pulumi:"kmsKeyArn"`

	// MemberSecurityGroupID is the security group of your own control planes, for an ApiEndpointPair on its own. The
	// endpoint adds rules to it that admit the load balancers. Without it, admit the VPC's range on ports 6443 and 50000
	// yourself.
	MemberSecurityGroupID pulumi.StringInput `pulumi:"memberSecurityGroupId"`
}

// NatGateways is the number of NAT gateways in a new VPC. There are none while every node is public.
type NatGateways string

const (
	// NatGatewaysPerZone gives each zone its own gateway, so that the loss of one zone leaves the others online.
	NatGatewaysPerZone NatGateways = "perZone"
	// NatGatewaysSingle shares one gateway between all zones, which costs less.
	NatGatewaysSingle NatGateways = "single"
)
