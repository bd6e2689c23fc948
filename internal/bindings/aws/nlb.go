package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// LoadBalancer is a load balancer with listeners and target groups.
type LoadBalancer struct {
	pulumi.CustomResourceState

	ARN     pulumi.StringOutput      `pulumi:"arn"`
	DNSName pulumi.StringOutput      `pulumi:"dnsName"`
	Subnets pulumi.StringArrayOutput `pulumi:"subnets"`
}

// LoadBalancerArgs are the inputs of [NewLoadBalancer].
type LoadBalancerArgs struct {
	Name                         pulumi.StringInput      `pulumi:"name"`
	LoadBalancerType             pulumi.StringInput      `pulumi:"loadBalancerType"`
	Internal                     pulumi.BoolInput        `pulumi:"internal"`
	IPAddressType                pulumi.StringInput      `pulumi:"ipAddressType"`
	Subnets                      pulumi.StringArrayInput `pulumi:"subnets"`
	SecurityGroups               pulumi.StringArrayInput `pulumi:"securityGroups"`
	EnableCrossZoneLoadBalancing pulumi.BoolInput        `pulumi:"enableCrossZoneLoadBalancing"`
	Tags                         pulumi.StringMapInput   `pulumi:"tags"`
}

// NewLoadBalancer registers the resource.
func NewLoadBalancer(ctx *pulumi.Context, name string, args *LoadBalancerArgs, opts ...pulumi.ResourceOption) (*LoadBalancer, error) {
	return bindings.Register[LoadBalancer](ctx, PluginVersion, "aws:lb/loadBalancer:LoadBalancer", name, *args, opts)
}

// Listener is a load balancer's port.
type Listener struct {
	pulumi.CustomResourceState
}

// ListenerArgs are the inputs of [NewListener].
type ListenerArgs struct {
	LoadBalancerARN       pulumi.StringInput    `pulumi:"loadBalancerArn"`
	Protocol              pulumi.StringInput    `pulumi:"protocol"`
	Port                  pulumi.IntInput       `pulumi:"port"`
	TCPIdleTimeoutSeconds pulumi.IntInput       `pulumi:"tcpIdleTimeoutSeconds"`
	DefaultActions        []ListenerAction      `pulumi:"defaultActions"`
	Tags                  pulumi.StringMapInput `pulumi:"tags"`
}

// NewListener registers the resource.
func NewListener(ctx *pulumi.Context, name string, args *ListenerArgs, opts ...pulumi.ResourceOption) (*Listener, error) {
	return bindings.Register[Listener](ctx, PluginVersion, "aws:lb/listener:Listener", name, *args, opts)
}

// ListenerAction is what a listener does with a connection.
type ListenerAction struct {
	Type           pulumi.StringInput `pulumi:"type"`
	TargetGroupARN pulumi.StringInput `pulumi:"targetGroupArn"`
}

// TargetGroup is the members behind a listener.
type TargetGroup struct {
	pulumi.CustomResourceState

	ARN pulumi.StringOutput `pulumi:"arn"`
}

// TargetGroupArgs are the inputs of [NewTargetGroup].
type TargetGroupArgs struct {
	Name                  pulumi.StringInput    `pulumi:"name"`
	VpcID                 pulumi.StringInput    `pulumi:"vpcId"`
	Protocol              pulumi.StringInput    `pulumi:"protocol"`
	Port                  pulumi.IntInput       `pulumi:"port"`
	TargetType            pulumi.StringInput    `pulumi:"targetType"`
	PreserveClientIP      pulumi.StringInput    `pulumi:"preserveClientIp"`
	DeregistrationDelay   pulumi.IntInput       `pulumi:"deregistrationDelay"`
	ConnectionTermination pulumi.BoolInput      `pulumi:"connectionTermination"`
	HealthCheck           *TargetHealthCheck    `pulumi:"healthCheck"`
	Tags                  pulumi.StringMapInput `pulumi:"tags"`
}

// NewTargetGroup registers the resource.
func NewTargetGroup(ctx *pulumi.Context, name string, args *TargetGroupArgs, opts ...pulumi.ResourceOption) (*TargetGroup, error) {
	return bindings.Register[TargetGroup](ctx, PluginVersion, "aws:lb/targetGroup:TargetGroup", name, *args, opts)
}

// TargetHealthCheck is how a target group checks its members.
type TargetHealthCheck struct {
	Protocol           pulumi.StringInput `pulumi:"protocol"`
	Interval           pulumi.IntInput    `pulumi:"interval"`
	Timeout            pulumi.IntInput    `pulumi:"timeout"`
	HealthyThreshold   pulumi.IntInput    `pulumi:"healthyThreshold"`
	UnhealthyThreshold pulumi.IntInput    `pulumi:"unhealthyThreshold"`
}

// TargetGroupAttachment is a member of a target group.
type TargetGroupAttachment struct {
	pulumi.CustomResourceState
}

// TargetGroupAttachmentArgs are the inputs of [NewTargetGroupAttachment].
type TargetGroupAttachmentArgs struct {
	TargetGroupARN pulumi.StringInput `pulumi:"targetGroupArn"`
	TargetID       pulumi.StringInput `pulumi:"targetId"`
	Port           pulumi.IntInput    `pulumi:"port"`
}

// NewTargetGroupAttachment registers the resource.
func NewTargetGroupAttachment(ctx *pulumi.Context, name string, args *TargetGroupAttachmentArgs, opts ...pulumi.ResourceOption) (*TargetGroupAttachment, error) {
	return bindings.Register[TargetGroupAttachment](ctx, PluginVersion, "aws:lb/targetGroupAttachment:TargetGroupAttachment", name, *args, opts)
}
