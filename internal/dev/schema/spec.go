// Package schema generates the Pulumi schema, and the reference page, from the Go types and their
// doc comments. Only tests use it, so the plugin does not carry it.
package schema

import (
	"bytes"
	"encoding/json"
)

// Package is the part of Pulumi's package schema that hatalos uses. Pulumi's own types would add its
// whole CLI module to every user's module graph.
type Package struct {
	Name              string            `json:"name"`
	DisplayName       string            `json:"displayName"`
	Description       string            `json:"description"`
	Keywords          []string          `json:"keywords"`
	License           string            `json:"license"`
	Namespace         string            `json:"namespace"`
	Publisher         string            `json:"publisher"`
	Homepage          string            `json:"homepage"`
	Repository        string            `json:"repository"`
	PluginDownloadURL string            `json:"pluginDownloadURL"`
	Language          json.RawMessage   `json:"language"`
	Provider          Object            `json:"provider"`
	Resources         map[string]Object `json:"resources"`
	Types             map[string]Object `json:"types"`

	// components and nested keep the order of declaration, for the reference page.
	components, nested []string
}

// Object is a resource, an object type or an enum.
type Object struct {
	Description     string              `json:"description,omitempty"`
	Type            string              `json:"type,omitempty"`
	IsComponent     bool                `json:"isComponent,omitempty"`
	InputProperties map[string]Property `json:"inputProperties,omitempty"`
	RequiredInputs  []string            `json:"requiredInputs,omitempty"`
	Properties      map[string]Property `json:"properties,omitempty"`
	Required        []string            `json:"required,omitempty"`
	Enum            []EnumValue         `json:"enum,omitempty"`

	isOutput bool
}

// Property is a named value of an object.
type Property struct {
	Type
	Description string `json:"description,omitempty"`
	Secret      bool   `json:"secret,omitempty"`

	position int
}

// Type is a value's type.
type Type struct {
	Type                 string `json:"type,omitempty"`
	Ref                  string `json:"$ref,omitempty"`
	Items                *Type  `json:"items,omitempty"`
	AdditionalProperties *Type  `json:"additionalProperties,omitempty"`
	Plain                bool   `json:"plain,omitempty"`
}

// EnumValue is one choice of an enum.
type EnumValue struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	Description string `json:"description"`
}

// JSON returns the text of schema.json.
func (p *Package) JSON() (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(p)
	return text.String(), err
}
