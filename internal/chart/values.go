package chart

import (
	"maps"

	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/leaf"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// MaxValuesBytes is well below the 1 MiB in which Helm must store a whole release.
const MaxValuesBytes = 256 << 10

// Values are a chart's values, or a mapping within them.
type Values = map[string]any

// Merge lays values over others as Helm does: mappings merge, anything else replaces, and null removes.
func Merge(under, over Values) Values {
	merged := make(Values, len(under)+len(over))
	maps.Copy(merged, under)
	for key, value := range over {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case Values:
			inner, _ := merged[key].(Values)
			merged[key] = Merge(inner, value)
		default:
			merged[key] = value
		}
	}
	return merged
}

func parseValues(problems *problem.List, path string, text leaf.Value[string]) leaf.Value[Values] {
	if len(text.V) > MaxValuesBytes {
		problems.Addf(path, "it is %d bytes and the limit is %d; keep only what differs from the chart's defaults", len(text.V), MaxValuesBytes)
		return leaf.Value[Values]{}
	}
	var values Values
	if err := yaml.Unmarshal([]byte(text.V), &values); err != nil {
		problems.Addf(path, "write a mapping, or the YAML text of one")
	}
	return leaf.Derive(text, values)
}
