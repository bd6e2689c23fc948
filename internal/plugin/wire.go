package plugin

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	engine "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"
)

var wireOptions = engine.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true}

// Field is a struct field that is a property.
type Field struct {
	reflect.StructField
	// Property is its name in programs and in state.
	Property string
	// Owner is the struct that declares it.
	Owner reflect.Type
}

// Marked reports whether the field's schema tag holds a word, such as required or secret.
func (f Field) Marked(word string) bool {
	return slices.Contains(strings.Split(f.Tag.Get("schema"), ","), word)
}

// Fields returns a struct's properties: the fields with a pulumi or json tag, those of embedded structs too.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, field := range reflect.VisibleFields(t) {
		tag, ok := field.Tag.Lookup("pulumi")
		if !ok {
			tag = field.Tag.Get("json")
		}
		name, _, _ := strings.Cut(tag, ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue
		}
		owner := t
		if len(field.Index) > 1 {
			owner = t.FieldByIndex(field.Index[:len(field.Index)-1]).Type
		}
		fields = append(fields, Field{StructField: field, Property: name, Owner: owner})
	}
	return fields
}

// Properties returns a struct with JSON tags as plain properties.
func Properties[T any](value T) (map[string]any, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var properties map[string]any
	err = json.Unmarshal(text, &properties)
	return properties, err
}

// FromProperties undoes [Properties].
func FromProperties[T any](properties map[string]any) (value T, err error) {
	text, err := json.Marshal(properties)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

func unmarshal(wire *structpb.Struct) (resource.PropertyMap, error) {
	return engine.UnmarshalProperties(wire, wireOptions)
}

// fromWire fills a struct with JSON tags, and returns the properties that have an unknown part.
func fromWire[T any](wire *structpb.Struct, into *T) (unknown []string, err error) {
	properties, err := unmarshal(wire)
	if err != nil {
		return nil, err
	}
	for key, value := range properties {
		if value.ContainsUnknowns() {
			unknown = append(unknown, string(key))
		}
	}
	text, err := json.Marshal(plain(resource.NewProperty(properties)))
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the resource's properties: %w", err)
	}
	return unknown, nil
}

// toWire marks the fields tagged secret. In a preview, a null becomes unknown.
func toWire[T any](value T, preview bool) (*structpb.Struct, error) {
	values, err := Properties(value)
	if err != nil {
		return nil, err
	}
	properties := resource.NewPropertyMapFromMap(values)
	for _, field := range Fields(reflect.TypeFor[T]()) {
		key := resource.PropertyKey(field.Property)
		switch property, present := properties[key]; {
		case !present:
		case property.IsNull() && preview:
			properties[key] = resource.MakeComputed(resource.NewProperty(""))
		case field.Marked("secret"):
			properties[key] = resource.MakeSecret(property)
		}
	}
	return engine.MarshalProperties(properties, wireOptions)
}

// plain returns a value as JSON would hold it: without its secret marks, and with null for what is unknown.
func plain(value resource.PropertyValue) any {
	value, _, unknown := unwrap(value)
	switch {
	case unknown:
		return nil
	case value.IsArray():
		list := make([]any, len(value.ArrayValue()))
		for i, entry := range value.ArrayValue() {
			list[i] = plain(entry)
		}
		return list
	case value.IsObject():
		object := make(map[string]any, len(value.ObjectValue()))
		for key, entry := range value.ObjectValue() {
			object[string(key)] = plain(entry)
		}
		return object
	default:
		return value.V
	}
}

// unwrap takes the secret and output layers off a value.
func unwrap(value resource.PropertyValue) (_ resource.PropertyValue, secret, unknown bool) {
	for {
		switch {
		case value.IsSecret():
			value, secret = value.SecretValue().Element, true
		case value.IsOutput():
			output := value.OutputValue()
			if secret = secret || output.Secret; !output.Known {
				return value, secret, true
			}
			value = output.Element
		default:
			return value, secret, value.IsComputed()
		}
	}
}
