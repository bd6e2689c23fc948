package machineconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/blang/semver"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

const (
	deleteKey = "$patch"
	notText   = "pass the patch's text and not a file's name (in Pulumi YAML, use fn::readFile)"
)

// load reads a patch as people save it, and returns its documents that say something. Each is loaded
// on its own, since machinery refuses two of a kind, which is what joining two files gives.
// Unlike machinery's loader, it never takes the text for the name of a file to read.
func load(text string, talos semver.Version) ([]configpatcher.Patch, error) {
	if strings.HasPrefix(text, "@") {
		return nil, errors.New("it starts with @; " + notText)
	}
	documents, err := yamltext.Documents(text)
	if err != nil {
		return nil, err
	}
	var patches []configpatcher.Patch
	for _, document := range documents {
		patch, err := loadDocument(text, document, talos)
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch)
	}
	return patches, nil
}

func loadDocument(text string, document *yaml.Node, talos semver.Version) (configpatcher.Patch, error) {
	if document.Kind == yaml.ScalarNode {
		return nil, errors.New("it is not a YAML mapping; " + notText + yamltext.UnseenCause(text))
	}
	if err := yamltext.RefuseEncrypted(document); err != nil {
		return nil, err
	}
	if unknown := (&unknownDocument{document}); unknown.Kind() != "" && !isKind(unknown.Kind()) {
		switch {
		case unknown.APIVersion() != "v1alpha1" && unknown.APIVersion() != "":
			return nil, fmt.Errorf("%s looks like a Kubernetes object, and not a Talos document; "+
				"put it in cluster.inlineManifests, or deploy it with the kubeconfig", unknown.Kind())
		case talosversion.UnknownKinds.In(talos):
			return unknown, nil
		default:
			return nil, fmt.Errorf("the kind %s is not one that Talos %s knows%s; correct it, or raise talosVersion", unknown.Kind(), talos, nearestKind(unknown.Kind()))
		}
	}
	patch, err := loadNode(document)
	if err != nil {
		// The text as it was written gives the true line numbers.
		_, asWritten := configpatcher.LoadPatch([]byte(yamltext.Normalize(text)))
		if asWritten != nil && !strings.Contains(asWritten.Error(), "duplicate document") && !strings.Contains(asWritten.Error(), "not registered") {
			err = asWritten
		}
	} else if strings.Contains(text, deleteKey) {
		// Deleting what is absent does nothing, so a misspelt key would go unnoticed.
		if _, misspelt := loadNode(withoutDeletions(document)); misspelt != nil && len(unknownKeys(misspelt)) > 0 {
			err = misspelt
		}
	}
	if err == nil {
		return patch, nil
	}
	cause := yamltext.UnseenCause(text)
	if len(unknownKeys(err)) > 0 && talosversion.UnknownKinds.In(talos) {
		cause += fmt.Sprintf("; in the kinds that it knows, the package reads only the settings of Talos 1.%d", talosversion.UnknownKinds-1)
	}
	return nil, fmt.Errorf("it is not a Talos config patch: %s%s", Summarize(err), cause)
}

func loadNode(document *yaml.Node) (configpatcher.Patch, error) {
	text, err := yaml.Marshal(document)
	if err != nil {
		return nil, err
	}
	return configpatcher.LoadPatch(text)
}

// withoutDeletions returns a copy in which each key that is to be deleted has no value.
func withoutDeletions(node *yaml.Node) *yaml.Node {
	if len(node.Content) == 2 && node.Content[0].Value == deleteKey {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	plain := *node
	plain.Content = nil
	for i := 0; i < len(node.Content); i++ {
		if node.Kind == yaml.MappingNode && i%2 == 0 && node.Content[i].Value == deleteKey {
			i++
			continue
		}
		plain.Content = append(plain.Content, withoutDeletions(node.Content[i]))
	}
	return &plain
}
