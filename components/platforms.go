package components

import (
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/aws"
	"github.com/hatalos/pulumi-hatalos/providers/metal"
	"github.com/hatalos/pulumi-hatalos/providers/openstack"
)

type (
	// OpenStackArgs are the settings for OpenStack.
	OpenStackArgs = openstack.Args
	// RegionArgs are one of the regions of a cluster on OpenStack.
	RegionArgs = openstack.RegionArgs
	// CloudConfigArgs are the settings with which the add-ons sign in to OpenStack.
	CloudConfigArgs = openstack.CloudConfigArgs
	// AntiAffinity says how control planes on OpenStack are spread over hypervisors.
	AntiAffinity = openstack.AntiAffinity
	// ImageFormat is the disk format of a Glance image.
	ImageFormat = openstack.ImageFormat
	// AWSArgs are the settings for Amazon EC2.
	AWSArgs = aws.Args
	// NatGateways is the number of NAT gateways in a new VPC.
	NatGateways = aws.NatGateways
	// MetalArgs are the settings for machines that wait in maintenance mode.
	MetalArgs = metal.Args
)

// blocks are a component's inputs for the platforms, of which a program gives one.
type blocks struct {
	openStack *OpenStackArgs
	aws       *AWSArgs
	metal     *MetalArgs
}

// platforms is the one list of the platforms.
var platforms = []platform{
	newPlatform(openstack.Name, func(b blocks) *OpenStackArgs { return b.openStack }, openstack.Inspect, openstack.Ingress{}),
	newPlatform(aws.Name, func(b blocks) *AWSArgs { return b.aws }, aws.Inspect, aws.Ingress{}),
	newPlatform(metal.Name, func(b blocks) *MetalArgs { return b.metal }, metal.Inspect, metal.Ingress{}),
}

type platform struct {
	name    string
	given   func(blocks) bool
	inspect func(*providers.Inputs, blocks) providers.Backend
	ingress providers.IngressBackend
}

func newPlatform[A any](name string, block func(blocks) *A, inspect func(*providers.Inputs, *A) providers.Backend, ingress providers.IngressBackend) platform {
	return platform{
		name:    name,
		given:   func(b blocks) bool { return block(b) != nil },
		inspect: func(in *providers.Inputs, b blocks) providers.Backend { return inspect(in, block(b)) },
		ingress: ingress,
	}
}

// backend returns that of the one platform which was given. After a problem, it returns one that checks nothing.
func (b blocks) backend(in *providers.Inputs) providers.Backend {
	switch given := slices.DeleteFunc(slices.Clone(platforms), func(p platform) bool { return !p.given(b) }); len(given) {
	case 0:
		all, last := namesOf(platforms), len(platforms)-1
		in.Addf(strings.Join(all[:last], ", ")+" or "+all[last], "one is required; `metal: {}` and `aws: {}` are enough")
	case 1:
		return given[0].inspect(in, b)
	default:
		in.Addf(strings.Join(namesOf(given), " and "), "a cluster has one platform; keep one of them")
	}
	return providers.NoBackend{}
}

// ingressBackend returns a platform's part in a ControlPlaneIngress, or nil if there is no such platform.
func ingressBackend(name string) providers.IngressBackend {
	if i := slices.Index(namesOf(platforms), name); i >= 0 {
		return platforms[i].ingress
	}
	return nil
}

func namesOf(some []platform) (names []string) {
	for _, p := range some {
		names = append(names, p.name)
	}
	return names
}
