package components

import (
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/aws"
	"github.com/hatalos/pulumi-hatalos/providers/metal"
	"github.com/hatalos/pulumi-hatalos/providers/openstack"
)

// This is the one file that chooses between the backends.

type (
	// OpenStackArgs are the settings for OpenStack.
	OpenStackArgs = openstack.Args
	// RegionArgs are one of the regions of a cluster on OpenStack.
	RegionArgs = openstack.RegionArgs
	// CloudConfigArgs go into the cloud.conf of the add-ons on OpenStack.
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

// perimeters holds each platform's part in a ControlPlaneIngress, by the platform's name.
var perimeters = map[string]providers.Perimeter{"openstack": openstack.Perimeter{}, "aws": aws.Perimeter{}, "metal": metal.Perimeter{}}

// platforms is a component's choice of platform.
type platforms struct {
	openstack *OpenStackArgs
	aws       *AWSArgs
	metal     *MetalArgs
}

// choose returns the one backend that was given, or nil after a problem.
func (p platforms) choose(in *providers.Inputs) (providers.Backend, plan.Platform) {
	var names []string
	var backend providers.Backend
	if p.openstack != nil {
		names, backend = append(names, "openstack"), openstack.New(p.openstack)
	}
	if p.aws != nil {
		names, backend = append(names, "aws"), aws.New(p.aws)
	}
	if p.metal != nil {
		names, backend = append(names, "metal"), metal.New()
	}

	switch len(names) {
	case 0:
		in.Addf("openstack, aws or metal", "one is required; `metal: {}` and `aws: {}` are enough")
	case 1:
		return backend, backend.Inspect(in)
	default:
		in.Addf(strings.Join(names, " and "), "a cluster has one platform; keep one of them")
	}
	return nil, plan.Platform{}
}
