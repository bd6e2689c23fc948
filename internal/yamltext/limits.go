package yamltext

import (
	"fmt"

	"go.yaml.in/yaml/v4"
)

// Limits on one text. They hold once its aliases are expanded, since a few lines of those can stand for gigabytes.
const (
	MaxBytes = 1 << 20
	// MaxValues counts keys too. It is low because the YAML library compares each key of a mapping with every other.
	MaxValues    = 20_000
	MaxDepth     = 64
	MaxDocuments = 200
)

// LimitError refuses a text that is past a limit.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// budget is what a text may still hold.
type budget struct{ values, bytes int }

func (b *budget) spend(node *yaml.Node, depth int) error {
	b.values, b.bytes = b.values-1, b.bytes-len(node.Value)
	switch {
	case b.values < 0:
		return expandsPast(MaxValues, "values")
	case b.bytes < 0:
		return expandsPast(MaxBytes, "bytes")
	case depth < 0:
		return expandsPast(MaxDepth, "levels")
	case node.Alias != nil:
		return b.spend(node.Alias, depth-1)
	}
	for _, child := range node.Content {
		if err := b.spend(child, depth-1); err != nil {
			return err
		}
	}
	return nil
}

func expandsPast(limit int, unit string) error {
	return LimitError(fmt.Sprintf("it has over %d %s once its aliases are expanded; simplify it", limit, unit))
}
