package providers

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Inputs settles a component's inputs, and gathers the problems found in them.
//
// The engine hands a plugin its inputs settled. Waiting for them here gives Go programs the same
// behaviour, and lets one error name every problem before anything is created.
type Inputs struct {
	problem.List
	Ctx *pulumi.Context
	// Parent is the component. Invokes pass it to use the caller's providers.
	Parent pulumi.Resource
	// Tags are the component's, for the platform to check.
	Tags map[string]string
	// Sources are the resources that the settled inputs came from.
	Sources []pulumi.Resource
	// Undecoded are the problems of inputs that the plugin could not put into their Go form.
	Undecoded []problem.Problem
}

// Text settles a string and keeps every byte of it. A nil input is the empty string.
func (in *Inputs) Text(path string, given pulumi.StringInput) input.Value[string] {
	switch given := given.(type) {
	case nil:
		return input.Value[string]{}
	case pulumi.String:
		return input.Of(string(given))
	}
	return settle[string](in, path, given.ToStringOutput())
}

// String settles a string and trims the spaces around it.
func (in *Inputs) String(path string, given pulumi.StringInput) input.Value[string] {
	value := in.Text(path, given)
	value.V = strings.TrimSpace(value.V)
	return value
}

// Texts settles a list entry by entry, so that an unknown one does not hide the others.
func (in *Inputs) Texts(path string, given pulumi.StringArrayInput) input.List[string] {
	var list input.List[string]
	switch given := given.(type) {
	case nil:
	case pulumi.StringArray:
		if in.TooLong(path, len(given)) {
			return nil
		}
		for i, entry := range given {
			list = append(list, in.Text(problem.Index(path, i), entry))
		}
	default:
		whole := settle[[]string](in, path, given.ToStringArrayOutput())
		if whole.Unknown {
			return input.List[string]{input.Derive(whole, "")}
		}
		if in.TooLong(path, len(whole.V)) {
			return nil
		}
		for _, entry := range whole.V {
			list = append(list, input.Derive(whole, entry))
		}
	}
	return list
}

// Strings settles a list and trims the spaces around each entry.
func (in *Inputs) Strings(path string, given pulumi.StringArrayInput) input.List[string] {
	list := in.Texts(path, given)
	for i := range list {
		list[i].V = strings.TrimSpace(list[i].V)
	}
	return list
}

func settle[T any](in *Inputs, path string, output pulumi.Output) input.Value[T] {
	// The SDK takes such an output for unknown even outside a preview, so nothing would be made and nothing said.
	if reflect.ValueOf(output).IsZero() {
		in.Addf(path, "it is an output that was never assigned; assign it, or leave the field out")
		return input.Value[T]{Unknown: true}
	}
	result, err := internals.UnsafeAwaitOutput(in.Ctx.Context(), output)
	if err != nil {
		in.Addf(path, "its source failed: %v", err)
		return input.Value[T]{Unknown: true}
	}
	in.Sources = append(in.Sources, result.Dependencies...)
	value, _ := result.Value.(T) // an unknown value is nil
	return input.Value[T]{V: value, Unknown: !result.Known, Secret: result.Secret}
}

// StringOutput turns a settled value back into an output, as text and with its marks.
func StringOutput[T any](value input.Value[T]) pulumi.StringOutput {
	output := pulumi.String(fmt.Sprint(value.V)).ToStringOutput()
	if value.Unknown {
		output = plugin.Unknown()
	}
	if value.Secret {
		output = pulumi.ToSecret(output).(pulumi.StringOutput)
	}
	return output
}

// StringArray is StringOutput for each entry of a list.
func StringArray[T any](list input.List[T]) pulumi.StringArray {
	array := make(pulumi.StringArray, len(list))
	for i, entry := range list {
		array[i] = StringOutput(entry)
	}
	return array
}
