// Package openstack builds clusters and endpoints on Neutron, Nova, Glance and Octavia.
package openstack

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Args are the settings of the OpenStack platform. Credentials come from the OpenStack provider.
type Args struct {
	// ExternalNetwork is the name or id of the network that gives the router its gateway and the cluster its
	// floating IPs. It is required, unless subnetId is set and nothing is public.
	ExternalNetwork pulumi.StringInput `pulumi:"externalNetwork"`
	// SubnetID is an existing IPv4 subnet for the nodes and the endpoint, with DHCP and a router. Without it a cluster
	// makes its own network, subnet and router. An ApiEndpointPair on its own needs it.
	SubnetID pulumi.StringInput `pulumi:"subnetId"`
	// IPv6SubnetID is an existing IPv6 subnet on the network of subnetId. It makes the cluster dual-stack.
	IPv6SubnetID pulumi.StringInput `pulumi:"ipv6SubnetId"`
	// Region defaults to the provider's.
	Region string `pulumi:"region"`
	// Regions spread the cluster over sharedNetwork, with a public and a private subnet and a VIP in each region.
	// Each pool then names its region. A live cluster may gain or lose regions, but cannot start or stop listing them.
	Regions []RegionArgs `pulumi:"regions"`
	// SharedNetwork is the name of an existing layer 2 network that joins the regions, such as OVHcloud's vRack.
	// It is required with regions.
	SharedNetwork pulumi.StringInput `pulumi:"sharedNetwork"`
	// DNSNameservers are for the subnets that the cluster makes. The default is the cloud's.
	DNSNameservers pulumi.StringArrayInput `pulumi:"dnsNameservers"`
	// MTU is for the network that the cluster makes. The default is the cloud's. Nodes always use their network's.
	MTU int `pulumi:"mtu"`
	// Image is the name or id of a Talos image in Glance. Without it the cluster uploads one from the Image Factory.
	Image pulumi.StringInput `pulumi:"image"`
	// ImageFormat is that of the image that the cluster uploads. It defaults to raw. Choose qcow2 on a cloud that
	// keeps its images in Ceph, which cannot delete a raw image while servers that booted from it exist.
	ImageFormat ImageFormat `pulumi:"imageFormat"`
	// AntiAffinity keeps control planes on different hypervisors. It defaults to soft.
	AntiAffinity AntiAffinity `pulumi:"antiAffinity"`
	// VolumeType is the Cinder type for pools that set diskGb, and so boot from a volume. The default is the cloud's.
	VolumeType pulumi.StringInput `pulumi:"volumeType"`
	// ConfigDrive gives new servers their config on a drive, for networks without the metadata service. With regions it is always on.
	ConfigDrive bool `pulumi:"configDrive"`
	// FloatingIP is an address that the project already holds, for a public endpoint. Without it one is allocated.
	FloatingIP pulumi.StringInput `pulumi:"floatingIp"`
	// LoadBalancerFlavorID is an Octavia flavor, such as one with two amphorae. The cloud's default often has one.
	LoadBalancerFlavorID pulumi.StringInput `pulumi:"loadBalancerFlavorId"`
	// ControlPlaneIngressVIP is a free IPv4 address of the node network, for a ControlPlaneIngress in mode vip.
	// The cluster reserves it, and lets the control planes use it. It can change at any time.
	ControlPlaneIngressVIP pulumi.StringInput `pulumi:"controlPlaneIngressVip"`
	// CloudConfig says how addons.cloudController and addons.csi sign in, and adds to their settings.
	CloudConfig *CloudConfigArgs `pulumi:"cloudConfig"`
}

// RegionArgs are one of the regions of a cluster.
type RegionArgs struct {
	// Name is the cloud's name for the region, such as GRA9.
	Name string `pulumi:"name" schema:"required"`
	// Number, from 1 to 16, picks the region's part of network.nodeCidrs. It cannot change; the order of the list may.
	Number int `pulumi:"number" schema:"required"`
	// SharedNetwork is the name or id of the shared network in this region, if it differs from openstack.sharedNetwork.
	SharedNetwork pulumi.StringInput `pulumi:"sharedNetwork"`
	// ExternalNetwork is the name or id of the external network in this region, if it differs from openstack.externalNetwork.
	ExternalNetwork pulumi.StringInput `pulumi:"externalNetwork"`
	// Image is the name or id of a Talos image in this region, in place of the cluster's.
	Image pulumi.StringInput `pulumi:"image"`
}

// AntiAffinity says how control planes are spread over hypervisors.
type AntiAffinity string

const (
	// AntiAffinitySoft uses different hypervisors while there are enough.
	AntiAffinitySoft AntiAffinity = "soft"
	// AntiAffinityStrict fails a server rather than share a hypervisor.
	AntiAffinityStrict AntiAffinity = "strict"
	// AntiAffinityNone makes no server group.
	AntiAffinityNone AntiAffinity = "none"
)

// ImageFormat is the disk format of a Glance image.
type ImageFormat string

const (
	// ImageFormatRaw is downloaded as .raw.xz, and unpacked before the upload.
	ImageFormatRaw ImageFormat = "raw"
	// ImageFormatQCOW2 is uploaded as it is downloaded, and is far smaller.
	ImageFormatQCOW2 ImageFormat = "qcow2"
)
