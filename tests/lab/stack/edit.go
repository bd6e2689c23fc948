package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

const projectFile = "Pulumi.yaml"

// Undoable returns a function that puts a YAML program back as it is now.
func (s *Stack) Undoable(t lab.T) (undo func()) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, "Pulumi.yaml"))
	require.NoError(t, err)
	return func() { s.WriteFile(t, "Pulumi.yaml", string(text)) }
}

// WriteFile puts a file in the project. Writing Pulumi.yaml replaces a YAML program.
func (s *Stack) WriteFile(t lab.T, name, content string) {
	t.Helper()
	path := filepath.Join(s.Dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// Set edits Pulumi.yaml. The path has dots between keys and list indexes, as in
// resources.cluster.properties.workers.0.count; missing keys are added, and + or the index after the last appends. The
// value is YAML, formatted as by fmt.Sprintf; null removes the entry.
func (s *Stack) Set(t lab.T, path, format string, args ...any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Dir, projectFile))
	require.NoError(t, err)
	var project, value yaml.Node
	require.NoError(t, yaml.Unmarshal(data, &project))
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), &value))
	require.NoError(t, set(project.Content[0], strings.Split(path, "."), value.Content[0]), path)
	data, err = yaml.Marshal(&project)
	require.NoError(t, err)
	s.WriteFile(t, projectFile, string(data))
}

// SetInput is [Stack.Set] below the properties of the resource named cluster.
func (s *Stack) SetInput(t lab.T, path, format string, args ...any) {
	t.Helper()
	s.Set(t, "resources.cluster.properties."+path, format, args...)
}

func set(node *yaml.Node, path []string, value *yaml.Node) error {
	first, last, err := entry(node, path[0])
	switch {
	case err != nil:
		return err
	case len(path) > 1:
		return set(node.Content[last], path[1:], value)
	case value.Tag == "!!null":
		node.Content = slices.Delete(node.Content, first, last+1)
	default:
		node.Content[last] = value
	}
	return nil
}

// entry returns which of a node's children make up an entry, after adding it if need be. The last is its value.
func entry(node *yaml.Node, key string) (first, last int, err error) {
	empty := &yaml.Node{Kind: yaml.MappingNode}
	if node.Kind == yaml.MappingNode {
		for first < len(node.Content) && node.Content[first].Value != key {
			first += 2
		}
		if first == len(node.Content) {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, empty)
		}
		return first, first + 1, nil
	}
	index, err := strconv.Atoi(strings.Replace(key, "+", strconv.Itoa(len(node.Content)), 1))
	if node.Kind != yaml.SequenceNode || err != nil || index < 0 || index > len(node.Content) {
		return 0, 0, fmt.Errorf("line %d has no entry %q", node.Line, key)
	}
	if index == len(node.Content) {
		node.Content = append(node.Content, empty)
	}
	return index, index, nil
}
