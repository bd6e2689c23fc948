package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// Vpc is a private network.
type Vpc struct {
	pulumi.CustomResourceState

	IPv6CIDRBlock pulumi.StringOutput `pulumi:"ipv6CidrBlock"`
}

// VpcArgs are the inputs of [NewVpc].
type VpcArgs struct {
	CIDRBlock                    pulumi.StringInput    `pulumi:"cidrBlock"`
	AssignGeneratedIPv6CIDRBlock pulumi.BoolInput      `pulumi:"assignGeneratedIpv6CidrBlock"`
	EnableDNSSupport             pulumi.BoolInput      `pulumi:"enableDnsSupport"`
	EnableDNSHostnames           pulumi.BoolInput      `pulumi:"enableDnsHostnames"`
	Tags                         pulumi.StringMapInput `pulumi:"tags"`
}

// NewVpc registers the resource.
func NewVpc(ctx *pulumi.Context, name string, args *VpcArgs, opts ...pulumi.ResourceOption) (*Vpc, error) {
	return bindings.Register[Vpc](ctx, PluginVersion, "aws:ec2/vpc:Vpc", name, *args, opts)
}

// Subnet is a VPC's range in one zone.
type Subnet struct {
	pulumi.CustomResourceState

	AvailabilityZone pulumi.StringOutput `pulumi:"availabilityZone"`
}

// SubnetArgs are the inputs of [NewSubnet].
type SubnetArgs struct {
	VpcID            pulumi.StringInput    `pulumi:"vpcId"`
	CIDRBlock        pulumi.StringInput    `pulumi:"cidrBlock"`
	IPv6CIDRBlock    pulumi.StringInput    `pulumi:"ipv6CidrBlock"`
	AvailabilityZone pulumi.StringInput    `pulumi:"availabilityZone"`
	Tags             pulumi.StringMapInput `pulumi:"tags"`
}

// NewSubnet registers the resource.
func NewSubnet(ctx *pulumi.Context, name string, args *SubnetArgs, opts ...pulumi.ResourceOption) (*Subnet, error) {
	return bindings.Register[Subnet](ctx, PluginVersion, "aws:ec2/subnet:Subnet", name, *args, opts)
}

// InternetGateway is the way out for public addresses.
type InternetGateway struct {
	pulumi.CustomResourceState
}

// InternetGatewayArgs are the inputs of [NewInternetGateway].
type InternetGatewayArgs struct {
	VpcID pulumi.StringInput    `pulumi:"vpcId"`
	Tags  pulumi.StringMapInput `pulumi:"tags"`
}

// NewInternetGateway registers the resource.
func NewInternetGateway(ctx *pulumi.Context, name string, args *InternetGatewayArgs, opts ...pulumi.ResourceOption) (*InternetGateway, error) {
	return bindings.Register[InternetGateway](ctx, PluginVersion, "aws:ec2/internetGateway:InternetGateway", name, *args, opts)
}

// EgressOnlyInternetGateway is a way out for IPv6 that is no way in.
type EgressOnlyInternetGateway struct {
	pulumi.CustomResourceState
}

// NewEgressOnlyInternetGateway registers the resource.
func NewEgressOnlyInternetGateway(
	ctx *pulumi.Context, name string, args *InternetGatewayArgs, opts ...pulumi.ResourceOption,
) (*EgressOnlyInternetGateway, error) {
	const kind = "aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway"
	return bindings.Register[EgressOnlyInternetGateway](ctx, PluginVersion, kind, name, *args, opts)
}

// NatGateway is the way out for private addresses.
type NatGateway struct {
	pulumi.CustomResourceState
}

// NatGatewayArgs are the inputs of [NewNatGateway].
type NatGatewayArgs struct {
	AllocationID pulumi.StringInput    `pulumi:"allocationId"`
	SubnetID     pulumi.StringInput    `pulumi:"subnetId"`
	Tags         pulumi.StringMapInput `pulumi:"tags"`
}

// NewNatGateway registers the resource.
func NewNatGateway(ctx *pulumi.Context, name string, args *NatGatewayArgs, opts ...pulumi.ResourceOption) (*NatGateway, error) {
	return bindings.Register[NatGateway](ctx, PluginVersion, "aws:ec2/natGateway:NatGateway", name, *args, opts)
}

// Eip is an elastic address.
type Eip struct {
	pulumi.CustomResourceState

	PublicIP pulumi.StringOutput `pulumi:"publicIp"`
}

// EipArgs are the inputs of [NewEip].
type EipArgs struct {
	Domain           pulumi.StringInput    `pulumi:"domain"`
	NetworkInterface pulumi.StringInput    `pulumi:"networkInterface"`
	Tags             pulumi.StringMapInput `pulumi:"tags"`
}

// NewEip registers the resource.
func NewEip(ctx *pulumi.Context, name string, args *EipArgs, opts ...pulumi.ResourceOption) (*Eip, error) {
	return bindings.Register[Eip](ctx, PluginVersion, "aws:ec2/eip:Eip", name, *args, opts)
}

// RouteTable is a set of routes.
type RouteTable struct {
	pulumi.CustomResourceState
}

// RouteTableArgs are the inputs of [NewRouteTable].
type RouteTableArgs struct {
	VpcID pulumi.StringInput    `pulumi:"vpcId"`
	Tags  pulumi.StringMapInput `pulumi:"tags"`
}

// NewRouteTable registers the resource.
func NewRouteTable(ctx *pulumi.Context, name string, args *RouteTableArgs, opts ...pulumi.ResourceOption) (*RouteTable, error) {
	return bindings.Register[RouteTable](ctx, PluginVersion, "aws:ec2/routeTable:RouteTable", name, *args, opts)
}

// RouteTableAssociation is a subnet's use of a route table.
type RouteTableAssociation struct {
	pulumi.CustomResourceState
}

// RouteTableAssociationArgs are the inputs of [NewRouteTableAssociation].
type RouteTableAssociationArgs struct {
	RouteTableID pulumi.StringInput `pulumi:"routeTableId"`
	SubnetID     pulumi.StringInput `pulumi:"subnetId"`
}

// NewRouteTableAssociation registers the resource.
func NewRouteTableAssociation(ctx *pulumi.Context, name string, args *RouteTableAssociationArgs, opts ...pulumi.ResourceOption) (*RouteTableAssociation, error) {
	return bindings.Register[RouteTableAssociation](ctx, PluginVersion, "aws:ec2/routeTableAssociation:RouteTableAssociation", name, *args, opts)
}

// Route is an entry of a route table.
type Route struct {
	pulumi.CustomResourceState
}

// RouteArgs are the inputs of [NewRoute].
type RouteArgs struct {
	RouteTableID             pulumi.StringInput `pulumi:"routeTableId"`
	DestinationCIDRBlock     pulumi.StringInput `pulumi:"destinationCidrBlock"`
	DestinationIPv6CIDRBlock pulumi.StringInput `pulumi:"destinationIpv6CidrBlock"`
	EgressOnlyGatewayID      pulumi.StringInput `pulumi:"egressOnlyGatewayId"`
	GatewayID                pulumi.StringInput `pulumi:"gatewayId"`
	NatGatewayID             pulumi.StringInput `pulumi:"natGatewayId"`
}

// NewRoute registers the resource.
func NewRoute(ctx *pulumi.Context, name string, args *RouteArgs, opts ...pulumi.ResourceOption) (*Route, error) {
	return bindings.Register[Route](ctx, PluginVersion, "aws:ec2/route:Route", name, *args, opts)
}
