package yamltext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	noBreakSpace = '\u00a0'
	curlyQuotes  = "“”„‘’"
)

// misread refuses valid YAML that does not say what it seems to. Quotes make any of these forms plain text.
func misread(node *yaml.Node, isKey bool) error {
	unquoted := node.Kind == yaml.ScalarNode && node.Style == 0
	first, _ := utf8.DecodeRuneInString(node.Value)
	last, _ := utf8.DecodeLastRuneInString(node.Value)
	var reason string
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		reason = "a YAML tag, which nothing here expands; write the value itself, in quotes if it starts with !"
	case unquoted && node.Anchor != "" && node.Value == "":
		reason = "an anchor without a value; put a value that starts with & in quotes"
	case unquoted && strings.ContainsRune(curlyQuotes, first):
		reason = "curly quotes, as text from a word processor does; retype them as straight ones"
	case unquoted && (first == noBreakSpace || last == noBreakSpace || isKey && strings.ContainsRune(node.Value, noBreakSpace)):
		reason = "no-break spaces, as text from a web page does; retype its spaces"
	}
	if reason != "" {
		return fmt.Errorf("line %d has %s", node.Line, reason)
	}
	for i, child := range node.Content {
		if err := misread(child, node.Kind == yaml.MappingNode && i%2 == 0); err != nil {
			return err
		}
	}
	return nil
}
