package yamltext

import (
	"errors"

	"go.yaml.in/yaml/v4"
)

// Field returns the value under a path of keys, or an empty node.
func Field(node *yaml.Node, path ...string) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	if len(path) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == path[0] {
			return Field(node.Content[i+1], path[1:]...)
		}
	}
	return &yaml.Node{}
}

// RefuseEncrypted fails on a document that SOPS has encrypted.
func RefuseEncrypted(document *yaml.Node) error {
	if Field(document, "sops", "mac").IsZero() {
		return nil
	}
	return errors.New("it is still encrypted with SOPS; pass what `sops decrypt` prints, as a Pulumi secret")
}
