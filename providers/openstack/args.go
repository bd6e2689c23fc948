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
	// Region is the OpenStack region to build in. It defaults to the provider's region.
	Region string `pulumi:"region"`
	// Regions are the regions over which the cluster is spread. They are joined by sharedNetwork, and each gets a public
	// and a private subnet and a VIP. Each pool then names its region. A live cluster may gain or lose regions, but cannot
	// start or stop listing them.
	Regions []RegionArgs `pulumi:"regions"`
	// SharedNetwork is the name of an existing layer 2 network that joins the regions, such as OVHcloud's vRack.
	// It is required with regions.
	SharedNetwork pulumi.StringInput `pulumi:"sharedNetwork"`
	// DNSNameservers are the DNS servers of the subnets that the cluster makes. The default is the cloud's own.
	DNSNameservers pulumi.StringArrayInput `pulumi:"dnsNameservers"`
	// MTU is the MTU of the network that the cluster makes. The default is the cloud's own. Nodes always use the MTU of
	// their network.
	MTU int `pulumi:"mtu"`
	// Image is the name or id of a Talos image in Glance. Without it the cluster uploads one from the Image Factory.
	Image pulumi.StringInput `pulumi:"image"`
	// ImageFormat is the disk format of the image that the cluster uploads. It defaults to qcow2. A cloud that keeps its
	// images in Ceph cannot delete a raw one while servers that booted from it exist.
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
	// LoadBalancerProvider is the cloud's name for the Octavia provider of a new load balancer. The default is whichever of
	// amphora, amphorav2 and octavia the cloud offers. Like those, it must enforce a listener's allow-list.
	LoadBalancerProvider string `pulumi:"loadBalancerProvider"`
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
	// Number is a number from 1 to 16 that picks the region's part of network.nodeCidrs. It cannot change, but the order
	// of the list may.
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

// CloudConfigArgs are the settings that the package writes into cloud.conf, the file that tells the cloud controller
// and the Cinder driver how to sign in to OpenStack. Without credentials here, the cluster gets an application
// credential of its own.
type CloudConfigArgs struct {
	// AuthURL is Keystone's address as the nodes reach it. It defaults to the public one in the cloud's catalog.
	AuthURL pulumi.StringInput `pulumi:"authUrl"`
	// CACertificate is the cloud's certificate authority in PEM, if it is not a public one.
	CACertificate pulumi.StringInput `pulumi:"caCertificate"`
	// ApplicationCredentialID is the id of an application credential of your own.
	ApplicationCredentialID pulumi.StringInput `pulumi:"applicationCredentialId"`
	// ApplicationCredentialSecret is the secret of that application credential.
	ApplicationCredentialSecret pulumi.StringInput `pulumi:"applicationCredentialSecret" schema:"secret"`
	// Username is a user of the cluster's project, for a cloud without application credentials.
	Username pulumi.StringInput `pulumi:"username"`
	// Password is the password of that user.
	Password pulumi.StringInput `pulumi:"password" schema:"secret"`
	// UserDomain is the name of the user's domain. It defaults to that of the provider's user.
	UserDomain pulumi.StringInput `pulumi:"userDomain"`
	// ControllerExtra is INI text that is added to the end of each cloud controller's cloud.conf. Its settings override
	// the package's.
	ControllerExtra pulumi.StringInput `pulumi:"controllerExtra"`
	// CSIExtra is INI text that is added to the end of the Cinder driver's cloud.conf.
	CSIExtra pulumi.StringInput `pulumi:"csiExtra"`
}
