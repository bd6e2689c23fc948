package openstack

import (
	"net/netip"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

const (
	// userDataLimit is what fits in Nova's 65535 characters of base64. Nova's own error would echo the secrets.
	userDataLimit = 65535 / 4 * 3
	// reservedAddresses counts the network and broadcast addresses, the router, three DHCP servers, the VIP, two
	// amphorae and the one that replaces either.
	reservedAddresses = 10
	minimumMTU        = 1280
)

// Property paths. Guard stores those of frozen settings.
const (
	pathExternalNetwork = "openstack.externalNetwork"
	pathSubnet          = "openstack.subnetId"
	pathRegion          = "openstack.region"
	pathNameservers     = "openstack.dnsNameservers"
	pathMTU             = "openstack.mtu"
	pathImage           = "openstack.image"
	pathImageFormat     = "openstack.imageFormat"
	pathAntiAffinity    = "openstack.antiAffinity"
	pathVolumeType      = "openstack.volumeType"
	pathFloatingIP      = "openstack.floatingIp"
	pathOctaviaProvider = "endpoint.octaviaProvider"
	pathBalancerFlavor  = "openstack.loadBalancerFlavorId"
)

// backend holds the settled inputs, and what the cloud said about them.
type backend struct {
	args *Args

	region         string
	nameservers    input.List[string]
	image          input.Value[string]
	imageFormat    ImageFormat
	antiAffinity   AntiAffinity
	volumeType     input.Value[string]
	floatingIP     input.Value[string]
	balancerFlavor input.Value[string]
	ingressVIP     input.Value[netip.Addr]

	// These are nil if the user named none.
	external           *externalNetwork
	subnet, ipv6Subnet *existingSubnet
	// regions holds the listed ones, by name.
	regions map[string]*region
	// imageIDs holds the image of each pool that has been given one.
	imageIDs map[*plan.Pool]input.Value[string]
	// sizeIsID marks the pools that name their flavor by its id.
	sizeIsID map[*plan.Pool]bool
	// cloudConfig is set if an add-on calls the cloud.
	cloudConfig cloudConfig
}

// New returns the OpenStack backend for one component.
func New(args *Args) providers.Backend {
	return &backend{args: args, imageIDs: map[*plan.Pool]input.Value[string]{}, sizeIsID: map[*plan.Pool]bool{}}
}

func (b *backend) Inspect(in *providers.Inputs) plan.Platform {
	b.region = strings.TrimSpace(b.args.Region)
	b.nameservers = in.Strings(pathNameservers, b.args.DNSNameservers)
	b.image = in.String(pathImage, b.args.Image)
	b.imageFormat = ParseImageFormat(&in.List, pathImageFormat, b.args.ImageFormat)
	b.antiAffinity = oneOf(&in.List, pathAntiAffinity, b.args.AntiAffinity,
		AntiAffinitySoft, AntiAffinityStrict, AntiAffinityNone)
	b.volumeType = in.String(pathVolumeType, b.args.VolumeType)
	b.floatingIP = in.String(pathFloatingIP, b.args.FloatingIP)
	b.balancerFlavor = in.String(pathBalancerFlavor, b.args.LoadBalancerFlavorID)
	checkIPv4(in, pathFloatingIP, b.floatingIP)
	for i, server := range b.nameservers {
		checkIPv4(in, problem.Index(pathNameservers, i), server)
	}
	CheckTags(&in.List, "tags", in.Tags)

	platform := plan.Platform{
		Name:              "openstack",
		Kinds:             []plan.Kind{plan.Octavia, plan.VIP, plan.DNS},
		CreatesMachines:   true,
		CloudController:   true,
		DefaultNodeRange:  netip.MustParsePrefix("10.0.0.0/22"),
		ReservedAddresses: reservedAddresses,
		UserDataLimit:     userDataLimit,
		OpenMetadata:      true,
		OwnImage:          input.Given(b.image),
	}
	if b.regional() {
		b.inspectRegions(in, &platform)
	} else {
		b.inspectNetwork(in)
		platform.ExistingNodeRanges = b.existingRanges()
	}
	return platform
}

// inspectNetwork looks up the networks of a cluster in one region.
func (b *backend) inspectNetwork(in *providers.Inputs) {
	cloud := b.cloud(in)
	if name := in.String(pathExternalNetwork, b.args.ExternalNetwork); input.Given(name) {
		b.external = cloud.externalNetwork(pathExternalNetwork, name)
	}
	if id := in.String(pathSubnet, b.args.SubnetID); input.Given(id) {
		b.subnet = cloud.subnet(pathSubnet, id, plan.IPv4)
	}
	b.inspectIPv6Subnet(in)
	b.checkNetworkSettings(in)
}

func (b *backend) existingRanges() input.List[netip.Prefix] {
	var ranges input.List[netip.Prefix]
	for _, subnet := range []*existingSubnet{b.subnet, b.ipv6Subnet} {
		if subnet != nil {
			ranges = append(ranges, subnet.cidr)
		}
	}
	return ranges
}

func (b *backend) regionInput() pulumi.StringPtrInput { return regionInput(b.region) }

// regionInput is nil for the provider's own region.
func regionInput(region string) pulumi.StringPtrInput {
	if region == "" {
		return nil
	}
	return pulumi.String(region)
}

// optional leaves out a setting that the user did not give.
func optional[T comparable](value input.Value[T]) pulumi.StringInput {
	if !input.Given(value) {
		return nil
	}
	return providers.StringOutput(value)
}
