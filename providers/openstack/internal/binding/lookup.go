package binding

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// NetworkQuery selects one network.
type NetworkQuery struct {
	Region   *string `pulumi:"region"`
	ID       *string `pulumi:"networkId"`
	Name     *string `pulumi:"name"`
	External *bool   `pulumi:"external"`
}

// NetworkInfo describes an existing network.
type NetworkInfo struct {
	ID   string `pulumi:"id"`
	Name string `pulumi:"name"`
	MTU  int    `pulumi:"mtu"`
	// Shared is "true" or "false".
	Shared string `pulumi:"shared"`
}

// LookupNetwork fails unless exactly one network matches.
func LookupNetwork(ctx *pulumi.Context, query NetworkQuery, opts ...pulumi.InvokeOption) (NetworkInfo, error) {
	return invoke[NetworkInfo](ctx, "openstack:networking/getNetwork:getNetwork", query, opts)
}

// SubnetQuery selects one subnet.
type SubnetQuery struct {
	Region *string `pulumi:"region"`
	ID     string  `pulumi:"subnetId"`
}

// SubnetInfo describes an existing subnet.
type SubnetInfo struct {
	ID        string `pulumi:"id"`
	NetworkID string `pulumi:"networkId"`
	CIDR      string `pulumi:"cidr"`
	GatewayIP string `pulumi:"gatewayIp"`
}

// LookupSubnet fails unless the subnet exists.
func LookupSubnet(ctx *pulumi.Context, query SubnetQuery, opts ...pulumi.InvokeOption) (SubnetInfo, error) {
	return invoke[SubnetInfo](ctx, "openstack:networking/getSubnet:getSubnet", query, opts)
}

// SubnetIDsQuery selects a network's subnets of one family.
type SubnetIDsQuery struct {
	Region    *string `pulumi:"region"`
	NetworkID string  `pulumi:"networkId"`
	IPVersion int     `pulumi:"ipVersion"`
}

// SubnetIDs lists subnets.
type SubnetIDs struct {
	IDs []string `pulumi:"ids"`
}

// LookupSubnetIDs returns an empty list if no subnet matches.
func LookupSubnetIDs(ctx *pulumi.Context, query SubnetIDsQuery, opts ...pulumi.InvokeOption) (SubnetIDs, error) {
	return invoke[SubnetIDs](ctx, "openstack:networking/getSubnetIdsV2:getSubnetIdsV2", query, opts)
}

// PortIDsQuery selects the ports on a network by their kind of device, or by their status.
type PortIDsQuery struct {
	Region      *string `pulumi:"region"`
	NetworkID   string  `pulumi:"networkId"`
	DeviceOwner *string `pulumi:"deviceOwner"`
	Status      *string `pulumi:"status"`
}

// PortNameQuery selects a project's ports of one name.
type PortNameQuery struct {
	Region    *string `pulumi:"region"`
	ProjectID string  `pulumi:"projectId"`
	Name      string  `pulumi:"name"`
}

// LookupPortsNamed returns an empty list if no port matches.
func LookupPortsNamed(ctx *pulumi.Context, query PortNameQuery, opts ...pulumi.InvokeOption) (PortIDs, error) {
	return invoke[PortIDs](ctx, "openstack:networking/getPortIds:getPortIds", query, opts)
}

// PortIDs lists ports.
type PortIDs struct {
	IDs []string `pulumi:"ids"`
}

// LookupPortIDs returns an empty list if no port matches.
func LookupPortIDs(ctx *pulumi.Context, query PortIDsQuery, opts ...pulumi.InvokeOption) (PortIDs, error) {
	return invoke[PortIDs](ctx, "openstack:networking/getPortIds:getPortIds", query, opts)
}

// PortQuery selects one port.
type PortQuery struct {
	Region *string `pulumi:"region"`
	ID     string  `pulumi:"portId"`
}

// PortInfo describes an existing port.
type PortInfo struct {
	ID          string   `pulumi:"id"`
	DeviceID    string   `pulumi:"deviceId"`
	Addresses   []string `pulumi:"allFixedIps"`
	Description string   `pulumi:"description"`
}

// LookupPort fails unless the port exists.
func LookupPort(ctx *pulumi.Context, query PortQuery, opts ...pulumi.InvokeOption) (PortInfo, error) {
	return invoke[PortInfo](ctx, "openstack:networking/getPort:getPort", query, opts)
}

// FloatingIPQuery selects one floating IP.
type FloatingIPQuery struct {
	Region  *string `pulumi:"region"`
	Address string  `pulumi:"address"`
}

// FloatingIPInfo describes an existing floating IP.
type FloatingIPInfo struct {
	Description string `pulumi:"description"`
}

// LookupFloatingIP fails unless the project has the address.
func LookupFloatingIP(ctx *pulumi.Context, query FloatingIPQuery, opts ...pulumi.InvokeOption) (FloatingIPInfo, error) {
	return invoke[FloatingIPInfo](ctx, "openstack:networking/getFloatingIp:getFloatingIp", query, opts)
}

// RouterQuery selects one router.
type RouterQuery struct {
	Region *string `pulumi:"region"`
	ID     string  `pulumi:"routerId"`
}

// RouterInfo describes an existing router.
type RouterInfo struct {
	ExternalNetworkID string `pulumi:"externalNetworkId"`
}

// LookupRouter fails unless the router exists.
func LookupRouter(ctx *pulumi.Context, query RouterQuery, opts ...pulumi.InvokeOption) (RouterInfo, error) {
	return invoke[RouterInfo](ctx, "openstack:networking/getRouter:getRouter", query, opts)
}

// FlavorQuery selects one flavor.
type FlavorQuery struct {
	Region *string `pulumi:"region"`
	ID     *string `pulumi:"flavorId"`
	Name   *string `pulumi:"name"`
}

// ImageQuery selects one image.
type ImageQuery struct {
	Region *string `pulumi:"region"`
	Name   string  `pulumi:"name"`
}

// Found is the result of a lookup that yields only an id.
type Found struct {
	ID string `pulumi:"id"`
}

// FlavorInfo describes an existing flavor.
type FlavorInfo struct {
	ID        string `pulumi:"id"`
	DiskGB    int    `pulumi:"disk"`
	MemoryMiB int    `pulumi:"ram"`
}

// LookupFlavor fails unless exactly one flavor matches.
func LookupFlavor(ctx *pulumi.Context, query FlavorQuery, opts ...pulumi.InvokeOption) (FlavorInfo, error) {
	return invoke[FlavorInfo](ctx, "openstack:compute/getFlavor:getFlavor", query, opts)
}

// LookupImage fails unless exactly one image matches.
func LookupImage(ctx *pulumi.Context, query ImageQuery, opts ...pulumi.InvokeOption) (Found, error) {
	return invoke[Found](ctx, "openstack:images/getImage:getImage", query, opts)
}
