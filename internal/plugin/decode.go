package plugin

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// The types that a field has when its value may come from another resource.
var (
	StringInput      = reflect.TypeFor[pulumi.StringInput]()
	StringArrayInput = reflect.TypeFor[pulumi.StringArrayInput]()
	// DocumentInput is a structure of any shape, or its text.
	DocumentInput = reflect.TypeFor[pulumi.Input]()
)

// Decode fills a component's args from a program's inputs. The SDK's own copy drops a misspelt key
// without a word, and makes a whole input unknown when one entry is.
//
// It takes what YAML and stack config make of a value: a number for a string that names nothing, "3" for 3, and one
// value for a list of one.
func Decode[A any](inputs resource.PropertyMap, args *A) []problem.Problem {
	var d decoder
	d.object("", inputs, false, reflect.ValueOf(args).Elem())
	return d.Problems
}

type decoder struct {
	problem.List
	// documents says that the strings of the field in hand may be written as structures.
	documents bool
}

func (d *decoder) object(path string, object resource.PropertyMap, secret bool, into reflect.Value) {
	fields := Fields(into.Type())
	for _, key := range object.StableKeys() {
		keyPath := strings.TrimPrefix(path+"."+string(key), ".")
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Property == string(key) })
		switch {
		case i >= 0:
			d.documents = fields[i].Marked("documents")
			d.value(keyPath, object[key], secret, into.FieldByIndex(fields[i].Index))
		case !d.Full() && !strings.HasPrefix(string(key), "__"): // such keys are the SDKs' own
			d.Addf(keyPath, "there is no such input; %s", suggest(string(key), fields))
		}
	}
}

func (d *decoder) value(path string, wrapped resource.PropertyValue, inSecret bool, into reflect.Value) {
	value, secret, unknown := unwrap(wrapped)
	secret = secret || inSecret
	switch {
	case value.IsNull():
	case into.Type() == StringInput:
		into.Set(reflect.ValueOf(d.stringInput(path, value, secret, unknown)))
	case into.Type() == StringArrayInput:
		into.Set(reflect.ValueOf(d.stringArrayInput(path, value, secret, unknown)))
	case into.Type() == DocumentInput:
		into.Set(reflect.ValueOf(d.documentInput(path, value, secret, unknown)))
	case unknown:
		d.Addf(path, "it decides which resources exist, so it cannot wait for another resource; write the value, or read it from config")
	default:
		d.plainValue(path, value, secret, into)
	}
}

func (d *decoder) plainValue(path string, value resource.PropertyValue, secret bool, into reflect.Value) {
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.plainValue(path, value, secret, into.Elem())
	case kind == reflect.Slice:
		entries := entriesOf(value)
		into.Set(reflect.MakeSlice(into.Type(), len(entries), len(entries)))
		for i, entry := range entries {
			if inner, _, unknown := unwrap(entry); inner.IsNull() && !unknown && into.Type().Elem().Kind() == reflect.Struct {
				d.Addf(problem.Index(path, i), "it is empty, as a stray dash leaves it; fill it in, or remove it")
			}
			d.value(problem.Index(path, i), entry, secret, into.Index(i))
		}
	case (kind == reflect.Struct || kind == reflect.Map) && !value.IsObject():
		d.Addf(path, "it is a %s; write a mapping of keys to values", typeName(value))
	case kind == reflect.Struct:
		d.object(path, value.ObjectValue(), secret, into)
	case kind == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, key := range value.ObjectValue().StableKeys() {
			entry := reflect.New(into.Type().Elem()).Elem()
			d.value(path+"."+string(key), value.ObjectValue()[key], secret, entry)
			into.SetMapIndex(reflect.ValueOf(string(key)), entry)
		}
	case secret:
		d.Addf(path, "it ends up in names and in plain state, so it cannot be a secret; pass a plain value")
	default:
		d.scalar(path, value, into)
	}
}

// switches includes the words of YAML 1.1, which Pulumi passes on as strings.
var switches = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// spelledExactly matches the paths of labels, tags and names, where any text is valid and so no misreading would show.
var spelledExactly = regexp.MustCompile(`(^|\.)((labels|tags)\..*|name|hostname|clusterName|className)$`)

func (d *decoder) scalar(path string, value resource.PropertyValue, into reflect.Value) {
	text, isScalar := textOf(value)
	switch into.Kind() {
	case reflect.Bool:
		flag, known := switches[strings.ToLower(strings.TrimSpace(text))]
		if !known {
			d.Addf(path, "write true or false")
		}
		into.SetBool(flag)
	case reflect.Int:
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil || number > math.MaxInt32 || number < math.MinInt32 {
			d.Addf(path, "write a whole number, like 3")
			return
		}
		into.SetInt(number)
	default:
		if !isScalar {
			d.Addf(path, "it is a %s; write a string", typeName(value))
		}
		if value.IsNumber() && spelledExactly.MatchString(path) {
			d.Addf(path, "it was read as the number %s, and YAML reads 1.10 as 1.1 and 010 as 8; put it in quotes", text)
		}
		into.SetString(text)
	}
}

func (d *decoder) stringInput(path string, value resource.PropertyValue, secret, unknown bool) pulumi.StringInput {
	text, isScalar := textOf(value)
	switch {
	case isScalar || unknown || value.IsNull():
	case d.documents:
		// A patch written in place as YAML arrives as a mapping, and JSON is a form that patches take.
		return d.documentInput(path, value, secret, unknown)
	default:
		d.Addf(path, "it is a %s; write a string", typeName(value))
	}
	return marked(text, secret, unknown)
}

// documentInput takes text as it is, and a structure as JSON.
func (d *decoder) documentInput(path string, value resource.PropertyValue, secret, unknown bool) pulumi.StringInput {
	if text, isScalar := textOf(value); isScalar || unknown {
		return marked(text, secret, unknown)
	}
	encoded, err := json.Marshal(plain(value))
	if err != nil {
		d.Addf(path, "it cannot be written as JSON; pass it as a string")
	}
	return marked(string(encoded), secret || value.ContainsSecrets(), value.ContainsUnknowns())
}

func marked(text string, secret, unknown bool) pulumi.StringInput {
	var input pulumi.StringInput = pulumi.String(text)
	if unknown {
		input = Unknown()
	}
	if secret {
		input = pulumi.ToSecret(input).(pulumi.StringOutput)
	}
	return input
}

// stringArrayInput gives a list that is unknown as a whole one unknown entry, as package input does.
func (d *decoder) stringArrayInput(path string, value resource.PropertyValue, secret, unknown bool) pulumi.StringArrayInput {
	if unknown {
		return pulumi.StringArray{d.stringInput(path, value, secret, unknown)}
	}
	var array pulumi.StringArray
	for i, wrapped := range entriesOf(value) {
		entry, entrySecret, entryUnknown := unwrap(wrapped)
		array = append(array, d.stringInput(problem.Index(path, i), entry, secret || entrySecret, entryUnknown))
	}
	return array
}

func entriesOf(value resource.PropertyValue) []resource.PropertyValue {
	if value.IsArray() {
		return value.ArrayValue()
	}
	return []resource.PropertyValue{value}
}

func textOf(value resource.PropertyValue) (text string, isScalar bool) {
	switch {
	case value.IsString():
		return value.StringValue(), true
	case value.IsNumber():
		return strconv.FormatFloat(value.NumberValue(), 'f', -1, 64), true
	case value.IsBool():
		return strconv.FormatBool(value.BoolValue()), true
	default:
		return "", false
	}
}

func typeName(value resource.PropertyValue) string {
	switch {
	case value.IsArray():
		return "list"
	case value.IsObject():
		return "mapping"
	case value.IsResourceReference():
		return "resource, not one of its properties"
	case value.IsAsset() || value.IsArchive():
		return "file, not its text"
	default:
		return value.TypeString()
	}
}
