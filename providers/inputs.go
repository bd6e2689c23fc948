package providers

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// Inputs awaits a component's inputs, and gathers the problems found in them.
//
// The engine hands a plugin its inputs with their values. Waiting for them here gives Go programs the same
// behaviour, and lets one error name every problem before anything is created.
type Inputs struct {
	problem.List
	Ctx *pulumi.Context
	// Parent is the component. Invokes pass it to use the caller's providers.
	Parent pulumi.Resource
	// Tags are the component's, for the platform to check.
	Tags map[string]string
	// Sources are the resources that the awaited inputs came from.
	Sources []pulumi.Resource
	// Obstacles are for Guard.
	Obstacles plan.Obstacles
	// Undecoded are the problems of inputs that the plugin could not put into their Go form.
	Undecoded []problem.Problem
}

// Text awaits a string and keeps every byte of it. A nil input is the empty string.
func (in *Inputs) Text(path string, given pulumi.StringInput) input.Value[string] {
	switch given := given.(type) {
	case nil:
		return input.Value[string]{}
	case pulumi.String:
		return input.Of(string(given))
	}
	return await[string](in, path, given.ToStringOutput())
}

// String awaits a string and trims the spaces around it.
func (in *Inputs) String(path string, given pulumi.StringInput) input.Value[string] {
	value := in.Text(path, given)
	value.V = strings.TrimSpace(value.V)
	return value
}

// Texts awaits a list entry by entry, so that an unknown one does not hide the others.
func (in *Inputs) Texts(path string, given pulumi.StringArrayInput) input.List[string] {
	var list input.List[string]
	switch given := given.(type) {
	case nil:
	case pulumi.StringArray:
		for i, entry := range given {
			list = append(list, in.Text(problem.Index(path, i), entry))
		}
	default:
		whole := await[[]string](in, path, given.ToStringArrayOutput())
		if whole.Unknown {
			return input.List[string]{input.Derive(whole, "")}
		}
		for _, entry := range whole.V {
			list = append(list, input.Derive(whole, entry))
		}
	}
	return list
}

// Strings awaits a list and trims the spaces around each entry.
func (in *Inputs) Strings(path string, given pulumi.StringArrayInput) input.List[string] {
	list := in.Texts(path, given)
	for i := range list {
		list[i].V = strings.TrimSpace(list[i].V)
	}
	return list
}

func await[T any](in *Inputs, path string, output pulumi.Output) input.Value[T] {
	// The SDK takes such an output for unknown even outside a preview, so nothing would be made and nothing said.
	if reflect.ValueOf(output).IsZero() {
		in.Addf(path, "it is an output that was never assigned; assign it, or leave the field out")
		return input.Value[T]{Unknown: true}
	}
	value, sources, err := plugin.Await[T](in.Ctx.Context(), output)
	if err != nil {
		in.Addf(path, "its source failed: %v", err)
	}
	in.Sources = append(in.Sources, sources...)
	return value
}

// RefuseForEndpoint refuses those of a platform's settings, by path, that were given and that only a cluster has.
func (in *Inputs) RefuseForEndpoint(given map[string]bool) {
	for _, path := range slices.Sorted(maps.Keys(given)) {
		if given[path] {
			in.Addf(path, "is for a cluster; an endpoint makes no machines, so remove it")
		}
	}
}
