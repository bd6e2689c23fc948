package component

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// checkSize is the one gate for sizes. It looks at every field, so that a new input is bounded without a check of its own.
func checkSize(in *providers.Inputs, path string, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		checkSize(in, path, value.Elem())
	case reflect.Interface:
		// A text that is an output, and a structure such as a chart's values, are bounded by the parser that reads them.
		switch literal := value.Interface().(type) {
		case pulumi.String:
			checkText(&in.List, path, string(literal), yamltext.MaxBytes)
		case pulumi.StringArray:
			checkSize(in, path, value.Elem())
		case pulumi.StringArrayInput:
			checked := in.Texts(path, literal)
			tooMany(&in.List, path, reflect.TypeFor[[]string](), len(checked))
		}
	case reflect.Struct:
		for _, field := range plugin.Fields(value.Type()) {
			checkSize(in, strings.TrimPrefix(path+"."+field.Property, "."), value.FieldByIndex(field.Index))
		}
	case reflect.Slice:
		if tooMany(&in.List, path, value.Type(), value.Len()) {
			return
		}
		for i := range value.Len() {
			checkSize(in, problem.Index(path, i), value.Index(i))
		}
	case reflect.Map:
		if tooMany(&in.List, path, value.Type(), value.Len()) {
			return
		}
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			checkSize(in, path, key)
			checkSize(in, path+"."+key.String(), value.MapIndex(key))
		}
	case reflect.String:
		checkText(&in.List, path, value.String(), input.MaxPlainBytes)
	}
}

func tooMany(problems *problem.List, path string, collection reflect.Type, entries int) bool {
	limit, fix := input.MaxEntries, "merge or remove some"
	if collection.Elem().Kind() == reflect.Struct {
		limit, fix = input.MaxRecords, "remove some"
	}
	if entries > limit {
		problems.Addf(path, "it has %d entries and the limit is %d; %s", entries, limit, fix)
	}
	return entries > limit
}

func checkText(problems *problem.List, path, text string, limit int) {
	switch {
	case len(text) > limit:
		problems.Addf(path, "it is %d bytes and the limit is %d; shorten it, or move its bulk elsewhere", len(text), limit)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		// gRPC would refuse such text halfway through the graph, without naming it.
		problems.Addf(path, "it is not UTF-8 text; save its file as UTF-8")
	}
}
