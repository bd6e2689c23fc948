// Package aws registers resources of the official Pulumi AWS plugin by token.
package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// PluginVersion is the plugin that serves resources for which the caller gives no provider.
const PluginVersion = "6.83.4"

// Filter narrows a query, as in EC2's Describe calls.
type Filter struct {
	Name   string   `pulumi:"name"`
	Values []string `pulumi:"values"`
}

// ZoneQuery selects zones of the provider's region.
type ZoneQuery struct {
	Filters []Filter `pulumi:"filters"`
}

// Zones lists names and ids in the same order.
type Zones struct {
	ID      string   `pulumi:"id"`
	Names   []string `pulumi:"names"`
	ZoneIDs []string `pulumi:"zoneIds"`
}

// LookupZones returns the zones that match.
func LookupZones(ctx *pulumi.Context, query ZoneQuery, opts ...pulumi.InvokeOption) (Zones, error) {
	return bindings.Invoke[Zones](ctx, PluginVersion, "aws:index/getAvailabilityZones:getAvailabilityZones", query, opts)
}

// ImageQuery selects AMIs.
type ImageQuery struct {
	Owners            []string `pulumi:"owners"`
	Filters           []Filter `pulumi:"filters"`
	IncludeDeprecated bool     `pulumi:"includeDeprecated"`
}

// Images lists AMIs, the newest first.
type Images struct {
	IDs []string `pulumi:"ids"`
}

// LookupImages returns the AMIs that match, which may be none.
func LookupImages(ctx *pulumi.Context, query ImageQuery, opts ...pulumi.InvokeOption) (Images, error) {
	return bindings.Invoke[Images](ctx, PluginVersion, "aws:ec2/getAmiIds:getAmiIds", query, opts)
}

// InstanceTypeInfo describes an instance type.
type InstanceTypeInfo struct {
	// MemorySize is in MiB.
	MemorySize             int      `pulumi:"memorySize"`
	SupportedArchitectures []string `pulumi:"supportedArchitectures"`
	BootModes              []string `pulumi:"bootModes"`
}

// LookupInstanceType fails unless the region has the type.
func LookupInstanceType(ctx *pulumi.Context, name string, opts ...pulumi.InvokeOption) (InstanceTypeInfo, error) {
	query := map[string]string{"instanceType": name}
	return bindings.Invoke[InstanceTypeInfo](ctx, PluginVersion, "aws:ec2/getInstanceType:getInstanceType", query, opts)
}

// VpcInfo describes an existing VPC.
type VpcInfo struct {
	CIDRBlockAssociations []VpcRange `pulumi:"cidrBlockAssociations"`
	IPv6CIDRBlock         string     `pulumi:"ipv6CidrBlock"`
	EnableDNSHostnames    bool       `pulumi:"enableDnsHostnames"`
}

// VpcRange is one of a VPC's IPv4 ranges.
type VpcRange struct {
	CIDRBlock string `pulumi:"cidrBlock"`
}

// LookupVpc fails unless the VPC exists.
func LookupVpc(ctx *pulumi.Context, id string, opts ...pulumi.InvokeOption) (VpcInfo, error) {
	return bindings.Invoke[VpcInfo](ctx, PluginVersion, "aws:ec2/getVpc:getVpc", map[string]string{"id": id}, opts)
}

// SubnetInfo describes an existing subnet.
type SubnetInfo struct {
	VpcID            string `pulumi:"vpcId"`
	AvailabilityZone string `pulumi:"availabilityZone"`
	CIDRBlock        string `pulumi:"cidrBlock"`
	IPv6CIDRBlock    string `pulumi:"ipv6CidrBlock"`
	// PrivateDNSHostnameTypeOnLaunch is ip-name or resource-name.
	PrivateDNSHostnameTypeOnLaunch string `pulumi:"privateDnsHostnameTypeOnLaunch"`
}

// LookupSubnet fails unless the subnet exists.
func LookupSubnet(ctx *pulumi.Context, id string, opts ...pulumi.InvokeOption) (SubnetInfo, error) {
	return bindings.Invoke[SubnetInfo](ctx, PluginVersion, "aws:ec2/getSubnet:getSubnet", map[string]string{"id": id}, opts)
}
