package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// Role is an identity that instances can take.
type Role struct {
	pulumi.CustomResourceState

	Name pulumi.StringOutput `pulumi:"name"`
}

// RoleArgs are the inputs of [NewRole].
type RoleArgs struct {
	Name             pulumi.StringInput    `pulumi:"name"`
	AssumeRolePolicy pulumi.StringInput    `pulumi:"assumeRolePolicy"`
	Tags             pulumi.StringMapInput `pulumi:"tags"`
}

// NewRole registers the resource.
func NewRole(ctx *pulumi.Context, name string, args *RoleArgs, opts ...pulumi.ResourceOption) (*Role, error) {
	return bindings.Register[Role](ctx, PluginVersion, "aws:iam/role:Role", name, *args, opts)
}

// RolePolicy is what a role may do.
type RolePolicy struct {
	pulumi.CustomResourceState
}

// RolePolicyArgs are the inputs of [NewRolePolicy].
type RolePolicyArgs struct {
	Name   pulumi.StringInput `pulumi:"name"`
	Role   pulumi.StringInput `pulumi:"role"`
	Policy pulumi.StringInput `pulumi:"policy"`
}

// NewRolePolicy registers the resource.
func NewRolePolicy(ctx *pulumi.Context, name string, args *RolePolicyArgs, opts ...pulumi.ResourceOption) (*RolePolicy, error) {
	return bindings.Register[RolePolicy](ctx, PluginVersion, "aws:iam/rolePolicy:RolePolicy", name, *args, opts)
}

// InstanceProfile is what gives an instance its role.
type InstanceProfile struct {
	pulumi.CustomResourceState

	Name pulumi.StringOutput `pulumi:"name"`
}

// InstanceProfileArgs are the inputs of [NewInstanceProfile].
type InstanceProfileArgs struct {
	Name pulumi.StringInput    `pulumi:"name"`
	Role pulumi.StringInput    `pulumi:"role"`
	Tags pulumi.StringMapInput `pulumi:"tags"`
}

// NewInstanceProfile registers the resource.
func NewInstanceProfile(ctx *pulumi.Context, name string, args *InstanceProfileArgs, opts ...pulumi.ResourceOption) (*InstanceProfile, error) {
	return bindings.Register[InstanceProfile](ctx, PluginVersion, "aws:iam/instanceProfile:InstanceProfile", name, *args, opts)
}
