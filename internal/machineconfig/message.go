package machineconfig

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// Patches carry keys and passwords, and Talos's messages quote what they reject.

const (
	redacted = "[redacted]"
	// Longer values of any patch are hidden: they are as likely a token as a typo.
	longestQuotedValue = 19
	// Shorter values of a secret patch are too common to be told from the message's own words.
	shortestSecretValue = 4
)

var quotedScalar = regexp.MustCompile("`[^`]*`")

const unknownKeysHeading = "unknown keys found during decoding:\n"

// Summarize puts a parser's error on one line, without the values that it echoes.
func Summarize(err error) string {
	text := err.Error()
	if before, _, found := strings.Cut(text, unknownKeysHeading); found {
		paths := unknownKeys(err)
		paths = paths[:min(len(paths), 5)]
		for i, path := range paths {
			paths[i] += nearestField(strings.Split(path, "."))
		}
		text = before + "unknown key " + strings.Join(paths, ", ") + "; check the spelling and the indentation"
	}
	return strings.Join(strings.Fields(quotedScalar.ReplaceAllString(text, "value")), " ")
}

// unknownKeys returns the dotted paths of the keys that machinery's error calls unknown.
func unknownKeys(err error) []string {
	_, text, _ := strings.Cut(err.Error(), unknownKeysHeading)
	var paths []string
	var walk func(node *yaml.Node, path string)
	walk = func(node *yaml.Node, path string) {
		switch {
		case len(node.Content) == 0:
			paths = append(paths, strings.TrimPrefix(path, "."))
		case node.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				walk(node.Content[i+1], path+"."+node.Content[i].Value)
			}
		default:
			for _, child := range node.Content {
				walk(child, path)
			}
		}
	}
	documents, _ := yamltext.Documents(text) // machinery wrote the text; without it the message names no key
	for _, document := range documents {
		walk(document, "")
	}
	return slices.Compact(paths)
}

// messages splits a validation error into its findings.
func messages(err error) []string {
	var many *multierror.Error
	if !errors.As(err, &many) {
		return []string{Summarize(err)}
	}
	var all []string
	for _, one := range many.Errors {
		all = append(all, messages(one)...)
	}
	return all
}

func controlPlaneOnly(message string) bool {
	return strings.Contains(message, "control plane") || strings.Contains(message, "controlplane")
}

// explain returns a message about a patch, without the values that could be secret.
func explain(patch plan.Patch, message string) string {
	shortest := longestQuotedValue + 1
	if patch.Text.Secret {
		shortest = shortestSecretValue
	}
	advice := ""
	var visit func(key string, node *yaml.Node)
	visit = func(key string, node *yaml.Node) {
		choices := manual().values[key]
		switch {
		case node.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				visit(node.Content[i].Value, node.Content[i+1])
			}
		case node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				visit(key, item)
			}
		case key == "kind" || key == "apiVersion" || slices.Contains(manual().fields, node.Value):
		case len(choices) > 0 && len(node.Value) <= longestQuotedValue:
			if strings.Contains(message, " "+node.Value+" does not belong to") {
				advice = "; for " + key + ", " + problem.Suggest(node.Value, choices)
			}
		default:
			for line := range strings.Lines(node.Value) {
				if value := strings.Join(strings.Fields(line), " "); len(value) >= shortest && strings.Contains(message, value) {
					message = hide(message, value)
				}
			}
		}
	}
	documents, _ := yamltext.Documents(patch.Text.V) // a syntax error quotes no value
	for _, document := range documents {
		visit("", document)
	}
	return message + advice
}

// hide leaves alone the names of Talos's own that merely contain a value.
func hide(message, value string) string {
	quoted := regexp.MustCompile(`[A-Za-z]*` + regexp.QuoteMeta(value) + `[A-Za-z]*`)
	return quoted.ReplaceAllStringFunc(message, func(word string) string {
		if v := manual(); slices.Contains(v.fields, word) || slices.Contains(v.kinds, word) {
			return word
		}
		return strings.ReplaceAll(word, value, redacted)
	})
}
