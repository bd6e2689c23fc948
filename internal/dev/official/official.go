// Package official holds the hand-written bindings to recorded facts about the official plugins' schemas.
// `pulumi package get-schema openstack@5.5.1` prints a schema.
package official

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var schemas = flag.String("schemas", "", "record the facts anew from this folder of schemas, named as openstack-5.5.1.json")

// Use is a property that a binding sends or reads.
type Use struct {
	Token string
	// Side is input or output.
	Side string
	// Path has a dot before the field of a block, or of the blocks in a list.
	Path string
	// Type is string, integer, boolean, asset, object or any, with [] before a list of such and {} before a map.
	Type string
}

func (u Use) property() string { return u.Token + " " + u.Side + " " + u.Path }

// Check holds the uses to the facts in testdata about one release, such as openstack-5.5.1: each property exists with
// that type, and each input that the plugin requires is among them.
func Check(t *testing.T, release string, uses []Use) {
	t.Helper()
	path := filepath.Join("testdata", release+".txt")
	if *schemas != "" {
		record(t, filepath.Join(*schemas, release+".json"), path, uses)
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	used := map[string]string{}
	for _, use := range uses {
		used[use.property()] = use.Type
	}
	recorded := map[string]string{}
	for line := range strings.Lines(string(text)) {
		property, fact, _ := strings.Cut(strings.TrimSpace(line), " = ")
		kind, required := strings.CutSuffix(fact, " required")
		recorded[property] = kind
		assert.False(t, required && used[property] == "", "%s requires %s, which the binding lacks", release, property)
	}
	for property, kind := range used {
		if assert.Contains(t, recorded, property, "%s has no such property, or the facts are to be recorded with -schemas", release) && kind != "any" {
			assert.Equal(t, recorded[property], kind, "the type of %s in %s", property, release)
		}
	}
}

type schema struct {
	Provider  resource
	Resources map[string]resource
	Functions map[string]struct{ Inputs, Outputs block }
	Types     map[string]block
}

type resource struct {
	InputProperties, Properties map[string]property
	RequiredInputs              []string
}

type block struct {
	Properties map[string]property
	Required   []string
}

type property struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Items, AdditionalProperties *property
}

// record writes what a schema says of the uses, and of the required inputs beside them.
func record(t *testing.T, from, to string, uses []Use) {
	text, err := os.ReadFile(from)
	require.NoError(t, err)
	var s schema
	require.NoError(t, json.Unmarshal(text, &s))

	facts := map[string]bool{}
	for _, use := range uses {
		within, prefix := s.side(use), ""
		for name := range strings.SplitSeq(use.Path, ".") {
			for other, p := range within.Properties {
				fact := fmt.Sprintf("%s = %s", Use{Token: use.Token, Side: use.Side, Path: prefix + other}.property(), p.kind())
				if use.Side == "input" && slices.Contains(within.Required, other) {
					facts[fact+" required\n"] = true
				} else if other == name {
					facts[fact+"\n"] = true
				}
			}
			within, prefix = s.blockOf(within.Properties[name]), prefix+name+"."
		}
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o755))
	require.NoError(t, os.WriteFile(to, []byte(strings.Join(slices.Sorted(maps.Keys(facts)), "")), 0o644))
}

func (s schema) side(use Use) block {
	function, isFunction := s.Functions[use.Token]
	r := s.Resources[use.Token]
	if strings.HasPrefix(use.Token, "pulumi:providers:") {
		r = s.Provider
	}
	switch {
	case isFunction && use.Side == "input":
		return function.Inputs
	case isFunction:
		return function.Outputs
	case use.Side == "input":
		return block{r.InputProperties, r.RequiredInputs}
	default:
		return block{Properties: r.Properties}
	}
}

func (s schema) blockOf(p property) block {
	if p.Items != nil {
		p = *p.Items
	}
	return s.Types[strings.ReplaceAll(strings.TrimPrefix(p.Ref, "#/types/"), "%2F", "/")]
}

func (p property) kind() string {
	switch {
	case p.Items != nil:
		return "[]" + p.Items.kind()
	case p.AdditionalProperties != nil:
		return "{}" + p.AdditionalProperties.kind()
	case strings.HasPrefix(p.Ref, "pulumi.json#/"):
		return strings.ToLower(strings.TrimPrefix(p.Ref, "pulumi.json#/"))
	case p.Ref != "":
		return "object"
	default:
		return p.Type
	}
}
