package compat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// These types are apart from those that write the schema, so that renaming a field there cannot hide a change.
type (
	schemaPackage struct {
		Name             string
		Resources, Types map[string]schemaObject
		Language         map[string]map[string]json.RawMessage
	}
	schemaObject struct {
		IsComponent                 bool
		InputProperties, Properties map[string]schemaType
		RequiredInputs, Required    []string
		Enum                        []struct{ Name, Value string }
	}
	schemaType struct {
		Type                        string
		Ref                         string `json:"$ref"`
		Items, AdditionalProperties *schemaType
		Plain, Secret               bool
	}
)

// importNames are the language settings by which a program imports its SDK.
var importNames = []string{"packageName", "importBasePath", "rootNamespace", "basePackage"}

// Schema lists what a Pulumi schema promises.
func Schema(text []byte) ([]string, error) {
	var pkg schemaPackage
	if err := json.Unmarshal(text, &pkg); err != nil {
		return nil, err
	}
	var list promises
	list.addf("schema package %s", pkg.Name)
	for language, settings := range pkg.Language {
		for _, key := range importNames {
			if name, set := settings[key]; set {
				list.addf("schema language %s %s %s", language, key, name)
			}
		}
	}

	inputs, outputs := map[string]bool{}, map[string]bool{}
	for token, resource := range pkg.Resources {
		subject := "schema " + token
		list.addf("%s", subject)
		if resource.IsComponent {
			list.addf("%s is a component", subject)
		}
		list.addProperties(subject+" input", resource.InputProperties)
		list.addProperties(subject+" output", resource.Properties)
		list.addRequired(subject+demands, resource.RequiredInputs)
		list.addRequired(subject+" always has ", resource.Required)
		pkg.markTypes(resource.InputProperties, inputs)
		pkg.markTypes(resource.Properties, outputs)
	}
	for token, object := range pkg.Types {
		subject := "schema " + token
		list.addf("%s", subject)
		list.addProperties(subject+" property", object.Properties)
		for _, choice := range object.Enum {
			list.addf("%s choice %s %q", subject, choice.Name, choice.Value)
		}
		if inputs[token] {
			list.addRequired(subject+demands, object.Required)
		}
		if outputs[token] {
			list.addRequired(subject+" always has ", object.Required)
		}
	}
	return list.sorted(), nil
}

func (p *promises) addProperties(subject string, properties map[string]schemaType) {
	for name, property := range properties {
		p.addf("%s %s %s", subject, name, property)
		if property.Secret {
			p.addf("%s %s is secret", subject, name)
		}
	}
}

func (p *promises) addRequired(start string, names []string) {
	for _, name := range names {
		p.addf("%s%s", start, name)
	}
}

// markTypes marks the types that the properties hold, at any depth.
func (pkg schemaPackage) markTypes(properties map[string]schemaType, marked map[string]bool) {
	for _, property := range properties {
		if token := property.innermost().token(); !marked[token] {
			marked[token] = true
			pkg.markTypes(pkg.Types[token].Properties, marked)
		}
	}
}

func (t schemaType) innermost() schemaType {
	if inner := cmp.Or(t.Items, t.AdditionalProperties); inner != nil {
		return inner.innermost()
	}
	return t
}

func (t schemaType) token() string { return strings.TrimPrefix(t.Ref, "#/types/") }

func (t schemaType) String() string {
	words := []string{cmp.Or(t.token(), t.Type)}
	if inner := cmp.Or(t.Items, t.AdditionalProperties); inner != nil {
		words = append(words, "of", inner.String())
	}
	if t.Plain {
		words = slices.Insert(words, 0, "plain")
	}
	return strings.Join(words, " ")
}
