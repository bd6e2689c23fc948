package plugin

import (
	"strings"

	"github.com/texttheater/golang-levenshtein/levenshtein"
)

const (
	// A substitution counts as two edits.
	maxSuggestionEdits = 4
	longestKey         = 64
)

// suggest names the property that a misspelt key most likely meant, or else lists them all.
func suggest(key string, fields []Field) string {
	typed := []rune(strings.ToLower(key[:min(len(key), longestKey)]))
	names := make([]string, len(fields))
	best, fewest := "", min(maxSuggestionEdits, len(typed)-1)+1
	for i, field := range fields {
		names[i] = field.Property
		edits := levenshtein.DistanceForStrings(typed, []rune(strings.ToLower(field.Property)), levenshtein.DefaultOptions)
		if edits < fewest {
			best, fewest = field.Property, edits
		}
	}
	if best != "" {
		return "did you mean " + best + "?"
	}
	return "use one of " + strings.Join(names, ", ")
}
