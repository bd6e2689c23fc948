// Package binding registers resources of the official Pulumi OpenStack plugin by token.
//
// It covers only the properties that hatalos uses, each of which has the same name and type in the plugin's versions
// 3.15.2 and 5.5.1 (but see [ServerGroupArgs]). Programs can therefore use either SDK, and need not compile one.
package binding

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// PluginVersion is the plugin that serves resources for which the caller gives no provider.
const PluginVersion = "5.5.1"

// register registers a resource.
func register[R any, P interface {
	*R
	pulumi.Resource
}](ctx *pulumi.Context, token, name string, args any, opts []pulumi.ResourceOption) (*R, error) {
	var resource R
	opts = append([]pulumi.ResourceOption{pulumi.Version(PluginVersion)}, opts...)
	if err := ctx.RegisterResource(token, name, properties(reflect.ValueOf(args)), P(&resource), opts...); err != nil {
		return nil, err
	}
	return &resource, nil
}

// invoke calls a function of the plugin.
func invoke[R any](ctx *pulumi.Context, token string, args any, opts []pulumi.InvokeOption) (R, error) {
	var result R
	err := ctx.Invoke(token, args, &result, append([]pulumi.InvokeOption{pulumi.Version(PluginVersion)}, opts...)...)
	return result, err
}

// properties converts an args struct, whose fields are inputs, or pointers to or slices of further such structs. It
// leaves out nil fields, so that the plugin's defaults apply.
func properties(args reflect.Value) pulumi.Map {
	converted := pulumi.Map{}
	for field, value := range args.Fields() {
		if value.IsNil() {
			continue
		}
		key := field.Tag.Get("pulumi")
		if input, ok := value.Interface().(pulumi.Input); ok {
			converted[key] = input
			continue
		}
		if value.Kind() == reflect.Pointer {
			converted[key] = properties(value.Elem())
			continue
		}
		var blocks pulumi.Array
		for _, block := range value.Seq2() {
			blocks = append(blocks, properties(block))
		}
		converted[key] = blocks
	}
	return converted
}

// Region is the name of a region. It is empty for the provider's own.
type Region string

// Input returns the region for a resource.
func (r Region) Input() pulumi.StringPtrInput {
	if r == "" {
		return nil
	}
	return pulumi.String(r)
}

// Query returns the region for a lookup.
func (r Region) Query() *string {
	if r == "" {
		return nil
	}
	return new(string(r))
}

// RebuildIfFailed replaces a resource whose last creation or update failed. OpenStack may fail to build what it has
// accepted. Pulumi keeps the wreck in the state, and the next run would update it, change nothing and report success.
func RebuildIfFailed() pulumi.ResourceOption {
	return pulumi.ReplaceOnChanges([]string{"#initerror"})
}

// KeepPool keeps a floating IP when the cloud renames its external network, which the provider knows only by name.
func KeepPool() pulumi.ResourceOption { return pulumi.IgnoreChanges([]string{"pool"}) }
