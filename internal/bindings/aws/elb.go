package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// ClassicBalancer is a classic ELB.
type ClassicBalancer struct {
	pulumi.CustomResourceState

	DNSName pulumi.StringOutput      `pulumi:"dnsName"`
	Subnets pulumi.StringArrayOutput `pulumi:"subnets"`
}

// ClassicBalancerArgs are the inputs of [NewClassicBalancer].
type ClassicBalancerArgs struct {
	Name                      pulumi.StringInput      `pulumi:"name"`
	Internal                  pulumi.BoolInput        `pulumi:"internal"`
	Subnets                   pulumi.StringArrayInput `pulumi:"subnets"`
	SecurityGroups            pulumi.StringArrayInput `pulumi:"securityGroups"`
	CrossZoneLoadBalancing    pulumi.BoolInput        `pulumi:"crossZoneLoadBalancing"`
	IdleTimeout               pulumi.IntInput         `pulumi:"idleTimeout"`
	ConnectionDraining        pulumi.BoolInput        `pulumi:"connectionDraining"`
	ConnectionDrainingTimeout pulumi.IntInput         `pulumi:"connectionDrainingTimeout"`
	Listeners                 []ClassicListener       `pulumi:"listeners"`
	HealthCheck               *ClassicHealthCheck     `pulumi:"healthCheck"`
	Tags                      pulumi.StringMapInput   `pulumi:"tags"`
}

// NewClassicBalancer registers the resource.
func NewClassicBalancer(ctx *pulumi.Context, name string, args *ClassicBalancerArgs, opts ...pulumi.ResourceOption) (*ClassicBalancer, error) {
	return bindings.Register[ClassicBalancer](ctx, PluginVersion, "aws:elb/loadBalancer:LoadBalancer", name, *args, opts)
}

// ClassicListener is a classic ELB's port.
type ClassicListener struct {
	LBProtocol       pulumi.StringInput `pulumi:"lbProtocol"`
	LBPort           pulumi.IntInput    `pulumi:"lbPort"`
	InstanceProtocol pulumi.StringInput `pulumi:"instanceProtocol"`
	InstancePort     pulumi.IntInput    `pulumi:"instancePort"`
}

// ClassicHealthCheck is how a classic ELB checks its instances.
type ClassicHealthCheck struct {
	Target             pulumi.StringInput `pulumi:"target"`
	Interval           pulumi.IntInput    `pulumi:"interval"`
	Timeout            pulumi.IntInput    `pulumi:"timeout"`
	HealthyThreshold   pulumi.IntInput    `pulumi:"healthyThreshold"`
	UnhealthyThreshold pulumi.IntInput    `pulumi:"unhealthyThreshold"`
}

// ClassicAttachment is an instance behind a classic ELB.
type ClassicAttachment struct {
	pulumi.CustomResourceState
}

// ClassicAttachmentArgs are the inputs of [NewClassicAttachment].
type ClassicAttachmentArgs struct {
	ELB      pulumi.StringInput `pulumi:"elb"`
	Instance pulumi.StringInput `pulumi:"instance"`
}

// NewClassicAttachment registers the resource.
func NewClassicAttachment(ctx *pulumi.Context, name string, args *ClassicAttachmentArgs, opts ...pulumi.ResourceOption) (*ClassicAttachment, error) {
	return bindings.Register[ClassicAttachment](ctx, PluginVersion, "aws:elb/attachment:Attachment", name, *args, opts)
}
