package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// MaxValuesBytes is well below the 1 MiB in which Helm must store a whole release.
const MaxValuesBytes = 256 << 10

// Values are a chart's values, or a mapping within them.
type Values = map[string]any

// Merge lays values over others as Helm does: mappings merge, and anything else replaces. A null stays.
func Merge(under, over Values) Values {
	merged := make(Values, len(under)+len(over))
	maps.Copy(merged, under)
	for key, value := range over {
		if mapping, isMapping := value.(Values); isMapping {
			inner, _ := merged[key].(Values)
			value = Merge(inner, mapping)
		}
		merged[key] = value
	}
	return merged
}

// Override lays a user's values over the package's own, where a null removes one. It also returns the paths of the nulls
// that remove none. Pulumi's Kubernetes provider drops every null, so those cannot reach a default of the chart's.
func Override(own, users Values) (merged Values, idleNulls []string) {
	merged = Merge(own, users)
	return merged, dropNulls(merged, own, "")
}

func dropNulls(merged, own Values, prefix string) (idle []string) {
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		switch value := merged[key].(type) {
		case nil:
			delete(merged, key)
			if own[key] == nil {
				idle = append(idle, prefix+key)
			}
		case Values:
			inner, _ := own[key].(Values)
			idle = append(idle, dropNulls(value, inner, prefix+key+".")...)
		}
	}
	return idle
}

func parseValues(problems *problem.List, path string, text input.Value[string]) input.Value[Values] {
	if len(text.V) > MaxValuesBytes {
		problems.Addf(path, "it is %d bytes and the limit is %d; keep only what differs from the chart's defaults", len(text.V), MaxValuesBytes)
		return input.Value[Values]{}
	}
	values, err := readValues(text.V)
	if err != nil {
		problems.Addf(path, "%v", err)
	}
	return input.Derive(text, values)
}

// readValues reads a values file as Helm does. Of several documents, the later ones win.
func readValues(text string) (Values, error) {
	documents, err := yamltext.Documents(text)
	if err != nil {
		return nil, err
	}
	var values Values
	for _, document := range documents {
		if document.Kind != yaml.MappingNode {
			return nil, errors.New("it is not a mapping; write one, or the YAML text of one (for a file in Pulumi YAML, use fn::readFile)" +
				yamltext.UnseenCause(text))
		}
		retagAsHelm(document)
		var decoded Values
		err := document.Decode(&decoded)
		if err == nil {
			_, err = json.Marshal(decoded)
		}
		if err != nil {
			// The parser's error may quote a password.
			return nil, fmt.Errorf("the mapping at line %d has a key twice, or a key or value that JSON cannot hold; correct it", document.Line)
		}
		values = Merge(values, decoded)
	}
	return values, nil
}

// switchWords are booleans in YAML 1.1, which Helm reads. As a string, "no" would switch a feature on.
var switchWords = map[string]string{
	"yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

// retagAsHelm makes keys and dates text, and the switch words booleans.
func retagAsHelm(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		switch flag, isSwitch := switchWords[child.Value]; {
		case child.Kind != yaml.ScalarNode:
			retagAsHelm(child)
		case isKey && child.Tag != "!!merge" || child.Tag == "!!timestamp" || child.Tag == "!!binary":
			child.Tag = "!!str"
		case isSwitch && child.Style == 0:
			child.Tag, child.Value = "!!bool", flag
		}
	}
}
