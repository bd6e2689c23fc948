// Package bindings registers other plugins' resources by token. The packages below it cover only the properties that
// hatalos uses: the official SDKs would add minutes to every user's build, and tie programs to one major version.
package bindings

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Register registers a resource. The plugin of that version serves it, unless the caller gives a provider.
func Register[R any, P interface {
	*R
	pulumi.Resource
}](ctx *pulumi.Context, version, token, name string, args any, opts []pulumi.ResourceOption) (*R, error) {
	var resource R
	opts = append([]pulumi.ResourceOption{pulumi.Version(version)}, opts...)
	if err := ctx.RegisterResource(token, name, properties(reflect.ValueOf(args)), P(&resource), opts...); err != nil {
		return nil, err
	}
	return &resource, nil
}

// Invoke calls a plugin's function.
func Invoke[R any](ctx *pulumi.Context, version, token string, args any, opts []pulumi.InvokeOption) (R, error) {
	var result R
	opts = append([]pulumi.InvokeOption{pulumi.Version(version)}, opts...)
	err := ctx.Invoke(token, args, &result, opts...)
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
