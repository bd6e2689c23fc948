package machineconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// load reads a patch as people save it, and returns its documents that say something. Each is loaded
// on its own, since machinery refuses two of a kind, which is what joining two files gives.
// Unlike machinery's loader, it never takes the text for the name of a file to read.
func load(text string) ([]configpatcher.Patch, error) {
	const notText = "pass the patch's text and not a file's name (in Pulumi YAML, use fn::readFile)"
	if strings.HasPrefix(text, "@") {
		return nil, errors.New("it starts with @; " + notText)
	}
	documents, err := yamltext.Documents(text)
	if err != nil {
		return nil, err
	}
	var patches []configpatcher.Patch
	for _, document := range documents {
		if document.Kind == yaml.ScalarNode {
			return nil, errors.New("it is not a YAML mapping; " + notText + yamltext.UnseenCause(text))
		}
		alone, err := yaml.Marshal(document)
		if err != nil {
			return nil, fmt.Errorf("it is not valid YAML or JSON: %s", Summarize(err))
		}
		patch, err := configpatcher.LoadPatch(alone)
		if err != nil {
			// The text as it was written gives the true line numbers.
			if _, asWritten := configpatcher.LoadPatch([]byte(yamltext.Normalize(text))); asWritten != nil && !strings.Contains(asWritten.Error(), "duplicate document") {
				err = asWritten
			}
			return nil, fmt.Errorf("it is not a Talos config patch: %s%s", Summarize(err), yamltext.UnseenCause(text))
		}
		patches = append(patches, patch)
	}
	return patches, nil
}
