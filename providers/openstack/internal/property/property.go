// Package property names OpenStack's inputs, for the messages about them.
package property

// The paths. Guard stores those of frozen settings.
const (
	ExternalNetwork  = "openstack.externalNetwork"
	Subnet           = "openstack.subnetId"
	IPv6Subnet       = "openstack.ipv6SubnetId"
	Region           = "openstack.region"
	Regions          = "openstack.regions"
	SharedNetwork    = "openstack.sharedNetwork"
	Nameservers      = "openstack.dnsNameservers"
	MTU              = "openstack.mtu"
	Image            = "openstack.image"
	ImageFormat      = "openstack.imageFormat"
	AntiAffinity     = "openstack.antiAffinity"
	VolumeType       = "openstack.volumeType"
	ConfigDrive      = "openstack.configDrive"
	FloatingIP       = "openstack.floatingIp"
	BalancerFlavor   = "openstack.loadBalancerFlavorId"
	BalancerProvider = "openstack.loadBalancerProvider"
	IngressVIP       = "openstack.controlPlaneIngressVip"
	CloudConfig      = "openstack.cloudConfig"
)

// AllServersAnew is the usual reason why a setting is frozen.
const AllServersAnew = "every server would be made anew at once"
