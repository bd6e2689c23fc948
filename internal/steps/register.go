package steps

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// register registers a step. Args mirror the step's inputs under the same JSON names, and hold a Pulumi input wherever
// a value may come from another resource.
func register[A any](ctx *pulumi.Context, token, name string, args A, state pulumi.CustomResource, opts []pulumi.ResourceOption) error {
	inputs, err := mapOf(fieldsOf(reflect.ValueOf(args)))
	if err != nil {
		return fmt.Errorf("the inputs of %s: %w", name, err)
	}
	return ctx.RegisterResource(token, name, inputs, state, slices.Concat(opts, plugin.StepOptions())...)
}

// registerPlain is register for a step whose outputs nothing uses.
func registerPlain[A any](ctx *pulumi.Context, token, name string, args A, opts []pulumi.ResourceOption) (pulumi.Resource, error) {
	state := &struct{ pulumi.CustomResourceState }{}
	return state, register(ctx, token, name, args, state, opts)
}

// inputOf converts as JSON would, but keeps each Pulumi input apart, so that an unknown one hides nothing else from a preview.
func inputOf(value reflect.Value) (pulumi.Input, error) {
	if given, ok := value.Interface().(pulumi.Input); ok {
		return given, nil
	}
	switch kind := value.Kind(); {
	case kind == reflect.Struct && (value.NumField() == 0 || holdsInputs(value.Type())):
		return mapOf(fieldsOf(value))
	case !holdsInputs(value.Type()):
		var plain any
		text, err := json.Marshal(value.Interface())
		if err == nil {
			err = json.Unmarshal(text, &plain)
		}
		return pulumi.Any(plain), err
	case kind == reflect.Pointer:
		return inputOf(value.Elem())
	case kind == reflect.Map:
		entries := map[string]reflect.Value{}
		for key, entry := range value.Seq2() {
			entries[key.String()] = entry
		}
		return mapOf(entries)
	default:
		list := make(pulumi.Array, value.Len())
		for i := range list {
			var err error
			if list[i], err = inputOf(value.Index(i)); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
}

func mapOf(entries map[string]reflect.Value) (pulumi.Input, error) {
	converted := pulumi.Map{}
	for key, entry := range entries {
		var err error
		if converted[key], err = inputOf(entry); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// fieldsOf leaves out the fields that are nil, and those that JSON would omit.
func fieldsOf(args reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, field := range plugin.Fields(args.Type()) {
		value := args.FieldByIndex(field.Index)
		collection := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
		missing := value.IsZero() && (collection || value.Kind() == reflect.Interface || value.Kind() == reflect.Pointer)
		empty := value.IsZero() || collection && value.Len() == 0
		if omitted := empty && strings.Contains(field.Tag.Get("json"), ",omit"); !missing && !omitted {
			fields[field.Property] = value
		}
	}
	return fields
}

func holdsInputs(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[pulumi.Input]()):
		return true
	case kind == reflect.Struct:
		return slices.ContainsFunc(plugin.Fields(t), func(field plugin.Field) bool { return holdsInputs(field.Type) })
	default:
		return (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && holdsInputs(t.Elem())
	}
}

// awaitPlain waits for an output of a step, and reads it as JSON would. An unknown one is zero.
func awaitPlain[T any](ctx *pulumi.Context, output pulumi.MapOutput) (value T, err error) {
	properties, _, err := plugin.Await[map[string]any](ctx.Context(), output)
	if err != nil {
		return value, err
	}
	return plugin.FromProperties[T](properties.V)
}
