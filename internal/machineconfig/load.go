package machineconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"go.yaml.in/yaml/v4"
)

// Limits on a patch once its YAML aliases are expanded.
const (
	maxPatchNodes = 200_000
	maxPatchDepth = 64
)

// load reads a patch as people save it, and returns its documents that say something. Each is loaded
// on its own, since machinery refuses two of a kind, which is what joining two files gives.
// Unlike machinery's loader, it never takes the text for the name of a file to read.
func load(text string) ([]configpatcher.Patch, error) {
	const notText = "pass the patch's text and not a file's name (in Pulumi YAML, use fn::readFile)"
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not UTF-8 text; save the file as UTF-8")
	}
	if strings.HasPrefix(text, "@") {
		return nil, errors.New("it starts with @; " + notText)
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, unseenCause(text))
	}
	var patches []configpatcher.Patch
	for _, document := range documents {
		if document.Kind == yaml.ScalarNode {
			return nil, errors.New("it is not a YAML mapping; " + notText + unseenCause(text))
		}
		alone, err := yaml.Marshal(document)
		if err != nil {
			return nil, fmt.Errorf("it is not valid YAML or JSON: %s", Summarize(err))
		}
		patch, err := configpatcher.LoadPatch(alone)
		if err != nil {
			// The text as it was written gives the true line numbers.
			if _, asWritten := configpatcher.LoadPatch([]byte(normalize(text))); asWritten != nil && !strings.Contains(asWritten.Error(), "duplicate document") {
				err = asWritten
			}
			return nil, fmt.Errorf("it is not a Talos config patch: %s%s", Summarize(err), unseenCause(text))
		}
		patches = append(patches, patch)
	}
	return patches, nil
}

var leadingTabs = regexp.MustCompile(`^\n*(\t+)`)

// normalize drops what an editor adds: a byte order mark, CRLF, and the tabs that indent a whole
// patch in a Go program.
func normalize(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\ufeff", ""), "\r\n", "\n")
	if margin := leadingTabs.FindStringSubmatch(text); margin != nil {
		text = strings.TrimRight(strings.ReplaceAll("\n"+text, "\n"+margin[1], "\n")[1:], "\t")
	}
	return text
}

// unseenCause names what the parser's error does not, and the eye easily misses.
func unseenCause(text string) string {
	switch text = normalize(text); {
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return "; remove the Markdown fence around it"
	case strings.ContainsRune(text, '\u00a0'):
		return "; it has no-break spaces, as text from a web page does, so retype its spaces"
	case strings.Contains(text, "\n\t") && !json.Valid([]byte(text)):
		return "; indent with spaces, not tabs"
	default:
		return ""
	}
}

// parseDocuments returns the documents that are not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder, budget := yaml.NewDecoder(strings.NewReader(normalize(text))), maxPatchNodes
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not valid YAML or JSON: %s", Summarize(err))
		}
		if !withinLimits(&document, maxPatchDepth, &budget) {
			return nil, fmt.Errorf("it has over %d values or %d levels once its aliases are expanded; simplify it", maxPatchNodes, maxPatchDepth)
		}
		for _, root := range document.Content {
			if len(root.Content) > 0 || root.Kind == yaml.ScalarNode && root.Tag != "!!null" {
				documents = append(documents, root)
			}
		}
	}
}

func withinLimits(node *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 || depth < 0 {
		return false
	}
	if node.Alias != nil {
		return withinLimits(node.Alias, depth-1, budget)
	}
	for _, child := range node.Content {
		if !withinLimits(child, depth-1, budget) {
			return false
		}
	}
	return true
}
