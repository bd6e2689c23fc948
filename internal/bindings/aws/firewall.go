package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// SecurityGroup is a firewall whose rules are resources of their own.
type SecurityGroup struct {
	pulumi.CustomResourceState
}

// SecurityGroupArgs are the inputs of [NewSecurityGroup].
type SecurityGroupArgs struct {
	Name        pulumi.StringInput    `pulumi:"name"`
	Description pulumi.StringInput    `pulumi:"description"`
	VpcID       pulumi.StringInput    `pulumi:"vpcId"`
	Tags        pulumi.StringMapInput `pulumi:"tags"`
}

// NewSecurityGroup registers the resource.
func NewSecurityGroup(ctx *pulumi.Context, name string, args *SecurityGroupArgs, opts ...pulumi.ResourceOption) (*SecurityGroup, error) {
	return bindings.Register[SecurityGroup](ctx, PluginVersion, "aws:ec2/securityGroup:SecurityGroup", name, *args, opts)
}

// SecurityGroupIngressRule is a way in.
type SecurityGroupIngressRule struct {
	pulumi.CustomResourceState
}

// SecurityGroupIngressRuleArgs are the inputs of [NewSecurityGroupIngressRule].
type SecurityGroupIngressRuleArgs struct {
	SecurityGroupID           pulumi.StringInput    `pulumi:"securityGroupId"`
	Description               pulumi.StringInput    `pulumi:"description"`
	IPProtocol                pulumi.StringInput    `pulumi:"ipProtocol"`
	FromPort                  pulumi.IntInput       `pulumi:"fromPort"`
	ToPort                    pulumi.IntInput       `pulumi:"toPort"`
	CIDRIPv4                  pulumi.StringInput    `pulumi:"cidrIpv4"`
	CIDRIPv6                  pulumi.StringInput    `pulumi:"cidrIpv6"`
	ReferencedSecurityGroupID pulumi.StringInput    `pulumi:"referencedSecurityGroupId"`
	Tags                      pulumi.StringMapInput `pulumi:"tags"`
}

// NewSecurityGroupIngressRule registers the resource.
func NewSecurityGroupIngressRule(ctx *pulumi.Context, name string, args *SecurityGroupIngressRuleArgs, opts ...pulumi.ResourceOption) (*SecurityGroupIngressRule, error) {
	return bindings.Register[SecurityGroupIngressRule](ctx, PluginVersion, "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", name, *args, opts)
}

// SecurityGroupEgressRule is a way out.
type SecurityGroupEgressRule struct {
	pulumi.CustomResourceState
}

// SecurityGroupEgressRuleArgs are the inputs of [NewSecurityGroupEgressRule].
type SecurityGroupEgressRuleArgs struct {
	SecurityGroupID pulumi.StringInput    `pulumi:"securityGroupId"`
	IPProtocol      pulumi.StringInput    `pulumi:"ipProtocol"`
	FromPort        pulumi.IntInput       `pulumi:"fromPort"`
	ToPort          pulumi.IntInput       `pulumi:"toPort"`
	CIDRIPv4        pulumi.StringInput    `pulumi:"cidrIpv4"`
	CIDRIPv6        pulumi.StringInput    `pulumi:"cidrIpv6"`
	Tags            pulumi.StringMapInput `pulumi:"tags"`
}

// NewSecurityGroupEgressRule registers the resource.
func NewSecurityGroupEgressRule(ctx *pulumi.Context, name string, args *SecurityGroupEgressRuleArgs, opts ...pulumi.ResourceOption) (*SecurityGroupEgressRule, error) {
	return bindings.Register[SecurityGroupEgressRule](ctx, PluginVersion, "aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule", name, *args, opts)
}
