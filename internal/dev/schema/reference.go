package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reference returns the Markdown page that lists every component's inputs and outputs.
func (p *Package) Reference() string {
	var page strings.Builder
	page.WriteString("# Reference\n\n`make generate` writes this page from the Go types in `components/`.\n\n" +
		"An input marked *output* may come from another resource. The others must be plain values, known at preview and not secret.\n")
	for _, token := range p.components {
		component := p.Resources[token]
		fmt.Fprintf(&page, "\n## %s\n\n`%s`. %s\n", shortName(token), token, component.Description)
		writeTable(&page, "Input", component.InputProperties, component.RequiredInputs)
		writeTable(&page, "Output", component.Properties, nil)
	}
	page.WriteString("\n## Types\n")
	for _, token := range p.nested {
		object := p.Types[token]
		fmt.Fprintf(&page, "\n### %s\n\n%s\n", shortName(token), object.Description)
		switch {
		case object.Enum != nil:
			page.WriteString("\n| Value | Meaning |\n|---|---|\n")
			for _, choice := range object.Enum {
				fmt.Fprintf(&page, "| `%s` | %s |\n", choice.Value, choice.Description)
			}
		case object.isOutput:
			writeTable(&page, "Output", object.Properties, nil)
		default:
			writeTable(&page, "Input", object.Properties, object.Required)
		}
	}
	return page.String()
}

func writeTable(page *strings.Builder, heading string, properties map[string]Property, required []string) {
	fmt.Fprintf(page, "\n| %s | Type | Meaning |\n|---|---|---|\n", heading)
	names := slices.SortedFunc(maps.Keys(properties), func(a, b string) int { return properties[a].position - properties[b].position })
	for _, name := range names {
		property := properties[name]
		facts := []string{property.markdown()}
		if slices.Contains(required, name) {
			facts = append(facts, "required")
		}
		if heading == "Input" && !property.Plain {
			facts = append(facts, "*output*")
		}
		if property.Secret {
			facts = append(facts, "secret")
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", name, strings.Join(facts, ", "), strings.NewReplacer("<", "&lt;", "|", `\|`).Replace(property.Description))
	}
}

func (t Type) markdown() string {
	switch {
	case t.Items != nil:
		return "list of " + t.Items.markdown()
	case t.AdditionalProperties != nil:
		return "map of " + t.AdditionalProperties.markdown()
	case t.Ref == anyRef:
		return "mapping or text"
	case t.Ref != "":
		return fmt.Sprintf("[%s](#%s)", shortName(t.Ref), strings.ToLower(shortName(t.Ref)))
	default:
		return t.Type
	}
}

func shortName(token string) string { return token[strings.LastIndex(token, ":")+1:] }
