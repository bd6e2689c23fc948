package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Network is a Neutron network.
type Network struct {
	pulumi.CustomResourceState

	MTU pulumi.IntOutput `pulumi:"mtu"`
}

// NetworkArgs are the inputs of [NewNetwork].
type NetworkArgs struct {
	Region pulumi.StringPtrInput   `pulumi:"region"`
	Name   pulumi.StringInput      `pulumi:"name"`
	MTU    pulumi.IntInput         `pulumi:"mtu"`
	Tags   pulumi.StringArrayInput `pulumi:"tags"`
}

// NewNetwork registers the resource.
func NewNetwork(ctx *pulumi.Context, name string, args NetworkArgs, opts ...pulumi.ResourceOption) (*Network, error) {
	return register[Network](ctx, "openstack:networking/network:Network", name, args, opts)
}

// Subnet is an address range on a network.
type Subnet struct {
	pulumi.CustomResourceState
}

// SubnetArgs are the inputs of [NewSubnet].
type SubnetArgs struct {
	Region          pulumi.StringPtrInput   `pulumi:"region"`
	Name            pulumi.StringInput      `pulumi:"name"`
	NetworkID       pulumi.StringInput      `pulumi:"networkId"`
	CIDR            pulumi.StringInput      `pulumi:"cidr"`
	IPVersion       pulumi.IntInput         `pulumi:"ipVersion"`
	DNSNameservers  pulumi.StringArrayInput `pulumi:"dnsNameservers"`
	EnableDHCP      pulumi.BoolInput        `pulumi:"enableDhcp"`
	GatewayIP       pulumi.StringInput      `pulumi:"gatewayIp"`
	NoGateway       pulumi.BoolInput        `pulumi:"noGateway"`
	AllocationPools []AllocationPool        `pulumi:"allocationPools"`
	IPv6AddressMode pulumi.StringInput      `pulumi:"ipv6AddressMode"`
	IPv6RAMode      pulumi.StringInput      `pulumi:"ipv6RaMode"`
	Tags            pulumi.StringArrayInput `pulumi:"tags"`
}

// AllocationPool is the part of a subnet from which Neutron picks addresses.
type AllocationPool struct {
	Start pulumi.StringInput `pulumi:"start"`
	End   pulumi.StringInput `pulumi:"end"`
}

// NewSubnet registers the resource.
func NewSubnet(ctx *pulumi.Context, name string, args SubnetArgs, opts ...pulumi.ResourceOption) (*Subnet, error) {
	return register[Subnet](ctx, "openstack:networking/subnet:Subnet", name, args, opts)
}

// Router is a Neutron router.
type Router struct {
	pulumi.CustomResourceState

	ExternalFixedIPs pulumi.MapArrayOutput `pulumi:"externalFixedIps"`
}

// RouterArgs are the inputs of [NewRouter].
type RouterArgs struct {
	Region            pulumi.StringPtrInput   `pulumi:"region"`
	Name              pulumi.StringInput      `pulumi:"name"`
	ExternalNetworkID pulumi.StringInput      `pulumi:"externalNetworkId"`
	Tags              pulumi.StringArrayInput `pulumi:"tags"`
}

// NewRouter registers the resource.
func NewRouter(ctx *pulumi.Context, name string, args RouterArgs, opts ...pulumi.ResourceOption) (*Router, error) {
	return register[Router](ctx, "openstack:networking/router:Router", name, args, opts)
}

// RouterInterface is a router's attachment to a subnet.
type RouterInterface struct {
	pulumi.CustomResourceState
}

// RouterInterfaceArgs are the inputs of [NewRouterInterface].
type RouterInterfaceArgs struct {
	Region   pulumi.StringPtrInput `pulumi:"region"`
	RouterID pulumi.StringInput    `pulumi:"routerId"`
	SubnetID pulumi.StringInput    `pulumi:"subnetId"`
}

// NewRouterInterface registers the resource.
func NewRouterInterface(
	ctx *pulumi.Context, name string, args RouterInterfaceArgs, opts ...pulumi.ResourceOption,
) (*RouterInterface, error) {
	return register[RouterInterface](ctx, "openstack:networking/routerInterface:RouterInterface", name, args, opts)
}

// Port is a network card, or a reserved address.
type Port struct {
	pulumi.CustomResourceState

	AllFixedIPs pulumi.StringArrayOutput `pulumi:"allFixedIps"`
	MACAddress  pulumi.StringOutput      `pulumi:"macAddress"`
	NetworkID   pulumi.StringOutput      `pulumi:"networkId"`
}

// PortArgs are the inputs of [NewPort].
type PortArgs struct {
	Region              pulumi.StringPtrInput   `pulumi:"region"`
	Name                pulumi.StringInput      `pulumi:"name"`
	NetworkID           pulumi.StringInput      `pulumi:"networkId"`
	FixedIPs            []FixedIP               `pulumi:"fixedIps"`
	SecurityGroupIDs    pulumi.StringArrayInput `pulumi:"securityGroupIds"`
	NoSecurityGroups    pulumi.BoolInput        `pulumi:"noSecurityGroups"`
	PortSecurityEnabled pulumi.BoolInput        `pulumi:"portSecurityEnabled"`
	AllowedAddressPairs []AddressPair           `pulumi:"allowedAddressPairs"`
	Tags                pulumi.StringArrayInput `pulumi:"tags"`
}

// NewPort registers the resource.
func NewPort(ctx *pulumi.Context, name string, args PortArgs, opts ...pulumi.ResourceOption) (*Port, error) {
	return register[Port](ctx, "openstack:networking/port:Port", name, args, opts)
}

// FixedIP is a port's address on a subnet; Neutron picks it unless IPAddress is set.
type FixedIP struct {
	SubnetID  pulumi.StringInput `pulumi:"subnetId"`
	IPAddress pulumi.StringInput `pulumi:"ipAddress"`
}

// AddressPair is a further address that a port may use.
type AddressPair struct {
	IPAddress pulumi.StringInput `pulumi:"ipAddress"`
}

// SecGroup is a security group.
type SecGroup struct {
	pulumi.CustomResourceState

	Region pulumi.StringOutput `pulumi:"region"`
}

// SecGroupArgs are the inputs of [NewSecGroup].
type SecGroupArgs struct {
	Region      pulumi.StringPtrInput   `pulumi:"region"`
	Name        pulumi.StringInput      `pulumi:"name"`
	Description pulumi.StringInput      `pulumi:"description"`
	Tags        pulumi.StringArrayInput `pulumi:"tags"`
}

// NewSecGroup registers the resource.
func NewSecGroup(ctx *pulumi.Context, name string, args SecGroupArgs, opts ...pulumi.ResourceOption) (*SecGroup, error) {
	return register[SecGroup](ctx, "openstack:networking/secGroup:SecGroup", name, args, opts)
}

// SecGroupRule is a rule of a security group.
type SecGroupRule struct {
	pulumi.CustomResourceState
}

// SecGroupRuleArgs are the inputs of [NewSecGroupRule].
type SecGroupRuleArgs struct {
	Region          pulumi.StringPtrInput `pulumi:"region"`
	SecurityGroupID pulumi.StringInput    `pulumi:"securityGroupId"`
	Description     pulumi.StringInput    `pulumi:"description"`
	Direction       pulumi.StringInput    `pulumi:"direction"`
	Ethertype       pulumi.StringInput    `pulumi:"ethertype"`
	Protocol        pulumi.StringInput    `pulumi:"protocol"`
	PortRangeMin    pulumi.IntInput       `pulumi:"portRangeMin"`
	PortRangeMax    pulumi.IntInput       `pulumi:"portRangeMax"`
	RemoteIPPrefix  pulumi.StringInput    `pulumi:"remoteIpPrefix"`
	RemoteGroupID   pulumi.StringInput    `pulumi:"remoteGroupId"`
}

// NewSecGroupRule registers the resource.
func NewSecGroupRule(
	ctx *pulumi.Context, name string, args SecGroupRuleArgs, opts ...pulumi.ResourceOption,
) (*SecGroupRule, error) {
	return register[SecGroupRule](ctx, "openstack:networking/secGroupRule:SecGroupRule", name, args, opts)
}

// FloatingIP is a public address.
type FloatingIP struct {
	pulumi.CustomResourceState

	Address pulumi.StringOutput `pulumi:"address"`
}

// FloatingIPArgs are the inputs of [NewFloatingIP].
type FloatingIPArgs struct {
	Region      pulumi.StringPtrInput   `pulumi:"region"`
	Pool        pulumi.StringInput      `pulumi:"pool"`
	Description pulumi.StringInput      `pulumi:"description"`
	PortID      pulumi.StringInput      `pulumi:"portId"`
	Tags        pulumi.StringArrayInput `pulumi:"tags"`
}

// NewFloatingIP registers the resource.
func NewFloatingIP(
	ctx *pulumi.Context, name string, args FloatingIPArgs, opts ...pulumi.ResourceOption,
) (*FloatingIP, error) {
	return register[FloatingIP](ctx, "openstack:networking/floatingIp:FloatingIp", name, args, opts)
}

// FloatingIPAssociate is the binding of a floating IP to a port.
type FloatingIPAssociate struct {
	pulumi.CustomResourceState
}

// FloatingIPAssociateArgs are the inputs of [NewFloatingIPAssociate].
type FloatingIPAssociateArgs struct {
	Region     pulumi.StringPtrInput `pulumi:"region"`
	FloatingIP pulumi.StringInput    `pulumi:"floatingIp"`
	PortID     pulumi.StringInput    `pulumi:"portId"`
}

// NewFloatingIPAssociate registers the resource.
func NewFloatingIPAssociate(
	ctx *pulumi.Context, name string, args FloatingIPAssociateArgs, opts ...pulumi.ResourceOption,
) (*FloatingIPAssociate, error) {
	return register[FloatingIPAssociate](ctx, "openstack:networking/floatingIpAssociate:FloatingIpAssociate", name, args, opts)
}
