package problem

import (
	"strings"

	"github.com/texttheater/golang-levenshtein/levenshtein"
)

const (
	// A substitution counts as two edits.
	maxSuggestionEdits = 4
	longestName        = 64
)

// Nearest returns the name that a misspelt one most likely meant, or nothing if none is near.
func Nearest(misspelt string, names []string) string {
	typed := []rune(strings.ToLower(misspelt[:min(len(misspelt), longestName)]))
	best, fewest := "", min(maxSuggestionEdits, len(typed)-1)+1
	for _, name := range names {
		if edits := levenshtein.DistanceForStrings(typed, []rune(strings.ToLower(name)), levenshtein.DefaultOptions); edits < fewest {
			best, fewest = name, edits
		}
	}
	return best
}

// Suggest finishes a message with the nearest name, or else with all of them.
func Suggest(misspelt string, names []string) string {
	if best := Nearest(misspelt, names); best != "" {
		return "did you mean " + best + "?"
	}
	return "use one of " + strings.Join(names, ", ")
}
