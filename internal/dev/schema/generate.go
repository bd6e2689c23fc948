package schema

import (
	"cmp"
	_ "embed"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/release"
)

// languageSettings name each language's SDK. The names are public API.
//
//go:embed language.json
var languageSettings []byte

// use is the part of the schema that a Go type is described for.
type use int

const (
	componentInput use = iota
	componentOutput
	// customProperty belongs to a resource that only the components use, so its objects stay untyped.
	customProperty
)

type generator struct {
	pkg      *Package
	comments comments
	faults   []error
}

// Generate describes a package whose source is under root. Anything without a doc comment is an error.
func Generate(served plugin.Package, root string) (*Package, error) {
	g := &generator{
		pkg: &Package{
			Name:              served.Name,
			DisplayName:       served.Name,
			Description:       "Highly available Talos Kubernetes clusters on OpenStack, AWS and bare metal.",
			Keywords:          []string{"kind/component", "category/infrastructure", "talos", "kubernetes", "openstack", "aws"},
			License:           "Apache-2.0",
			Namespace:         served.Name,
			Publisher:         served.Name,
			Homepage:          "https://" + release.Module,
			Repository:        "https://" + release.Module,
			PluginDownloadURL: release.DownloadURL,
			Language:          languageSettings,
			Provider:          Object{Description: "The provider has no settings. Credentials come from the OpenStack and AWS providers."},
			Resources:         map[string]Object{},
			Types:             map[string]Object{},
		},
		comments: comments{root: root, read: map[string]bool{}, docs: map[[3]string]string{}, enums: map[[2]string][]EnumValue{}},
	}
	for _, component := range served.Components {
		g.pkg.components = append(g.pkg.components, component.Token)
		object := Object{Description: g.described(g.comments.ofType(component.Outputs), component.Token), IsComponent: true}
		object.InputProperties, object.RequiredInputs = g.properties(component.Inputs, componentInput)
		object.Properties, object.Required = g.properties(component.Outputs, componentOutput)
		g.pkg.Resources[component.Token] = object
	}
	for _, custom := range served.Resources {
		shape := custom.Shape()
		object := Object{Description: "A step of the package's components, not meant for use on its own."}
		object.InputProperties, _ = g.properties(shape.Inputs, customProperty)
		object.Properties, _ = g.properties(shape.Outputs, customProperty)
		g.pkg.Resources[shape.Token] = object
	}
	for token := range g.pkg.Types {
		if _, clashes := g.pkg.Resources[token]; clashes {
			g.faults = append(g.faults, fmt.Errorf("%s names a type and a resource, which generated SDKs cannot tell apart", token))
		}
	}
	return g.pkg, errors.Join(append(g.faults, g.comments.err)...)
}

func (g *generator) properties(t reflect.Type, as use) (properties map[string]Property, required []string) {
	properties = map[string]Property{}
	for i, field := range plugin.Fields(t) {
		property := Property{Type: g.typeOf(field.Type, field.Name, as), Secret: field.Marked("secret"), position: i}
		property.Description = g.described(g.comments.ofField(field.Owner, field.Name), t.String()+"."+field.Name)
		if as == componentOutput && strings.EqualFold(field.Property, t.Name()) {
			g.faults = append(g.faults, fmt.Errorf("%s has an output of its own name, which C# does not allow", t))
		}
		properties[field.Property] = property
		if as == componentOutput || field.Marked("required") {
			required = append(required, field.Property)
		}
	}
	return properties, required
}

func (g *generator) described(description, what string) string {
	if description == "" {
		g.faults = append(g.faults, fmt.Errorf("%s has no doc comment", what))
	}
	return description
}

func (g *generator) typeOf(t reflect.Type, field string, as use) Type {
	plain := as == componentInput
	switch {
	case t == plugin.StringInput:
		return Type{Type: "string"}
	case t == plugin.StringArrayInput:
		return Type{Type: "array", Items: &Type{Type: "string"}}
	case t == plugin.DocumentInput, t == reflect.TypeFor[json.RawMessage]():
		return Type{Ref: anyRef}
	case t.Implements(reflect.TypeFor[pulumi.Output]()):
		return g.typeOf(reflect.Zero(t).Interface().(pulumi.Output).ElementType(), field, as)
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return Type{Type: "string"}
	}

	switch t.Kind() {
	case reflect.Pointer:
		return g.typeOf(t.Elem(), field, as)
	case reflect.Slice:
		return Type{Type: "array", Items: new(g.typeOf(t.Elem(), field, as)), Plain: plain}
	case reflect.Map:
		return Type{Type: "object", AdditionalProperties: new(g.typeOf(t.Elem(), field, as)), Plain: plain}
	case reflect.Bool:
		return Type{Type: "boolean", Plain: plain}
	case reflect.Int:
		return Type{Type: "integer", Plain: plain}
	case reflect.String:
		if as == customProperty || len(g.comments.choices(t)) == 0 {
			return Type{Type: "string", Plain: plain}
		}
	default:
		if as == customProperty {
			return Type{Ref: anyRef}
		}
	}
	return Type{Ref: typeRef + g.named(t, field, as), Plain: plain}
}

const (
	typeRef = "#/types/"
	anyRef  = "pulumi.json#/Any"
)

// named adds an object type or an enum, and returns its token. A backend's Args takes its field's name.
func (g *generator) named(t reflect.Type, field string, as use) string {
	token := g.pkg.Name + ":index:" + cmp.Or(strings.TrimSuffix(t.Name(), "Args"), field)
	if _, described := g.pkg.Types[token]; described {
		return token
	}
	g.pkg.nested = append(g.pkg.nested, token)
	object := Object{Description: g.described(g.comments.ofType(t), t.String()), Type: "string", Enum: g.comments.choices(t), isOutput: as == componentOutput}
	for _, choice := range object.Enum {
		g.described(choice.Description, t.String()+" "+choice.Value)
		if !strings.EqualFold(choice.Name, strings.ReplaceAll(choice.Value, "-", "")) {
			g.faults = append(g.faults, fmt.Errorf("the constant for %q must be %s and then that value, since SDKs take its name", choice.Value, t.Name()))
		}
	}
	if t.Kind() == reflect.Struct {
		object.Type = "object"
		object.Properties, object.Required = g.properties(t, as)
	}
	g.pkg.Types[token] = object
	return token
}
