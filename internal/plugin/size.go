package plugin

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

const (
	// maxRecords is for lists of things such as machines, where problem.MaxEntries is for lists of values.
	maxRecords = 2000
	// maxPlainBytes is for plain strings. An Input may hold a whole document.
	maxPlainBytes = 64 << 10
)

// Oversized refuses the lists, mappings and texts in a component's args that are past a limit, and reports whether it
// did. It looks at every field, so that a new input is bounded without a check of its own.
func Oversized[A any](problems *problem.List, args *A) bool {
	known := len(problems.Problems)
	checkSize(problems, "", reflect.ValueOf(args))
	return len(problems.Problems) > known
}

func checkSize(problems *problem.List, path string, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		checkSize(problems, path, value.Elem())
	case reflect.Interface:
		// An output, and a structure such as a chart's values, are bounded where they are read.
		switch literal := value.Interface().(type) {
		case pulumi.String:
			checkText(problems, path, string(literal), yamltext.MaxBytes)
		case pulumi.StringArray:
			checkSize(problems, path, value.Elem())
		}
	case reflect.Struct:
		for _, field := range Fields(value.Type()) {
			checkSize(problems, strings.TrimPrefix(path+"."+field.Property, "."), value.FieldByIndex(field.Index))
		}
	case reflect.Slice:
		if tooMany(problems, path, value.Type(), value.Len()) {
			return
		}
		for i := range value.Len() {
			checkSize(problems, problem.Index(path, i), value.Index(i))
		}
	case reflect.Map:
		if tooMany(problems, path, value.Type(), value.Len()) {
			return
		}
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			checkSize(problems, path, key)
			checkSize(problems, path+"."+key.String(), value.MapIndex(key))
		}
	case reflect.String:
		checkText(problems, path, value.String(), maxPlainBytes)
	}
}

func tooMany(problems *problem.List, path string, collection reflect.Type, entries int) bool {
	if collection.Elem().Kind() != reflect.Struct {
		return problems.TooLong(path, entries)
	}
	if entries > maxRecords {
		problems.Addf(path, "it has %d entries and the limit is %d; remove some", entries, maxRecords)
	}
	return entries > maxRecords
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
