// Package openstack registers resources of the official Pulumi OpenStack plugin by token.
//
// It covers only the properties that hatalos uses, each of which has the same name and type in the plugin's versions
// 3.15.2 and 5.5.1 (but see [ServerGroupArgs]). Programs can therefore use either SDK, and need not compile one.
package openstack

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings"
)

// PluginVersion is the plugin that serves resources for which the caller gives no provider.
const PluginVersion = "5.5.1"

func register[R any, P interface {
	*R
	pulumi.Resource
}](ctx *pulumi.Context, token, name string, args any, opts []pulumi.ResourceOption) (*R, error) {
	return bindings.Register[R, P](ctx, PluginVersion, token, name, args, opts)
}

func invoke[R any](ctx *pulumi.Context, token string, args any, opts []pulumi.InvokeOption) (R, error) {
	return bindings.Invoke[R](ctx, PluginVersion, token, args, opts)
}
