package machineconfig

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

// unknownDocument is one that only a Talos newer than machinery can read. It is passed on as it was written.
type unknownDocument struct{ node *yaml.Node }

func (d *unknownDocument) APIVersion() string          { return yamltext.Field(d.node, "apiVersion").Value }
func (d *unknownDocument) Kind() string                { return yamltext.Field(d.node, "kind").Value }
func (d *unknownDocument) Name() string                { return yamltext.Field(d.node, "name").Value }
func (d *unknownDocument) Clone() talosconfig.Document { return &unknownDocument{d.node} }
func (d *unknownDocument) MarshalYAML() (any, error)   { return d.node, nil }

// Parse reads a whole config, also one of a newer Talos. It keeps the documents that machinery cannot read, and returns
// the paths of the main document's settings that it had to leave out.
func Parse(text string) (cfg config.Provider, unread []string, err error) {
	if cfg, err = configloader.NewFromBytes([]byte(text)); err == nil {
		return cfg, nil, nil
	}
	nodes, splitErr := yamltext.Documents(text)
	if splitErr != nil || len(nodes) == 0 {
		return nil, nil, err
	}
	var documents []talosconfig.Document
	for _, node := range nodes {
		alone, err := yaml.Marshal(node)
		if err != nil {
			return nil, nil, err
		}
		known, err := configloader.NewFromBytes(alone)
		switch unknown, main := (&unknownDocument{node}), new(v1alpha1.Config); {
		case err == nil:
			documents = append(documents, known.Documents()...)
		case unknown.Kind() != "":
			documents = append(documents, unknown)
		case len(unknownKeys(err)) > 0 && node.Decode(main) == nil:
			documents, unread = append(documents, main), unknownKeys(err)
		default:
			return nil, nil, err
		}
	}
	cfg, err = container.New(documents...)
	return cfg, unread, err
}

func splitUnknown(cfg config.Provider) (known, unknown []talosconfig.Document) {
	for _, document := range cfg.Documents() {
		if _, is := document.(*unknownDocument); is {
			unknown = append(unknown, document)
		} else {
			known = append(known, document)
		}
	}
	return known, unknown
}

// HasUnknown reports whether a config has documents that only its node can judge.
func HasUnknown(cfg config.Provider) bool {
	_, unknown := splitUnknown(cfg)
	return len(unknown) > 0
}

// WithoutUnknown returns the part of a config that the package has checked.
func WithoutUnknown(cfg config.Provider) (config.Provider, error) {
	known, _ := splitUnknown(cfg)
	return container.New(known...)
}

// withUnknown adds or deletes a whole document. The package cannot know how Talos would merge two.
func withUnknown(cfg config.Provider, patch *unknownDocument) (config.Provider, error) {
	documents := slices.Clone(cfg.Documents())
	if yamltext.Field(patch.node, deleteKey).Value == "delete" {
		return container.New(slices.DeleteFunc(documents, func(d talosconfig.Document) bool { return sameDocument(d, patch) })...)
	}
	if slices.ContainsFunc(documents, func(d talosconfig.Document) bool { return sameDocument(d, patch) }) {
		return nil, fmt.Errorf("an earlier patch has this %s, and the package cannot merge a kind that it does not know; give it whole in one patch", patch.Kind())
	}
	return container.New(append(documents, patch)...)
}

func sameDocument(a, b talosconfig.Document) bool {
	name := func(d talosconfig.Document) string {
		if named, ok := d.(talosconfig.NamedDocument); ok {
			return named.Name()
		}
		return ""
	}
	return a.Kind() == b.Kind() && name(a) == name(b)
}

// unjudged warns of each kind that is passed on unchecked.
func unjudged(cfg config.Provider) (found []fault) {
	_, unknown := splitUnknown(cfg)
	for _, document := range unknown {
		found = append(found, warningf("the package does not know the kind %s%s; it passes the document on, and each node judges it in a dry run",
			document.Kind(), nearestKind(document.Kind())))
	}
	return found
}
