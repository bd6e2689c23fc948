package machineconfig

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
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

// Summarize puts a parser's error on one line, without the values that it echoes.
func Summarize(err error) string {
	text := err.Error()
	if before, echoed, found := strings.Cut(text, "unknown keys found during decoding:\n"); found {
		text = before + "unknown key " + strings.Join(keyPaths(echoed), ", ") + "; check the spelling and the indentation"
	}
	return strings.Join(strings.Fields(quotedScalar.ReplaceAllString(text, "value")), " ")
}

// keyPaths returns the dotted paths of the keys in a piece of YAML.
func keyPaths(text string) []string {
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
	paths = slices.Compact(paths)
	return paths[:min(len(paths), 5)]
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
	var hide func(node *yaml.Node)
	hide = func(node *yaml.Node) {
		for line := range strings.Lines(node.Value) {
			if value := strings.Join(strings.Fields(line), " "); len(value) >= shortest {
				message = strings.ReplaceAll(message, value, redacted)
			}
		}
		for i, child := range node.Content {
			if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
				hide(child)
			}
		}
	}
	documents, _ := yamltext.Documents(patch.Text.V) // a syntax error quotes no value
	for _, document := range documents {
		hide(document)
	}
	return message
}
