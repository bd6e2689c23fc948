// Package problem gathers what is wrong with a program's inputs, so that it is all reported at once.
package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one fault of the inputs. Reason says what is wrong and how to fix it.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// List collects problems, which stop a deployment, and warnings, which do not.
type List struct {
	Problems []Problem
	Warnings []Problem
}

// Addf records a problem at a property path such as controlPlanes[0].count.
func (l *List) Addf(path, format string, args ...any) {
	l.Problems = appendOnce(l.Problems, Problem{path, fmt.Sprintf(format, args...)})
}

// Warnf records a warning at a property path.
func (l *List) Warnf(path, format string, args ...any) {
	l.Warnings = appendOnce(l.Warnings, Problem{path, fmt.Sprintf(format, args...)})
}

// Has reports whether there is a problem at the path, or at a property inside it.
func (l *List) Has(path string) bool {
	return slices.ContainsFunc(l.Problems, func(p Problem) bool { return Within(p.Path, path) })
}

// Err returns an *Error with every problem, or nil.
func (l *List) Err() error {
	if len(l.Problems) == 0 {
		return nil
	}
	return &Error{Problems: l.Problems}
}

// Within reports whether path is parent or a property inside it.
func Within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Index returns the path of a list's entry.
func Index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Error is a refusal of a program's inputs.
type Error struct {
	Problems []Problem
}

func (e *Error) Error() string {
	lines := []string{"invalid inputs:"}
	for _, p := range e.Problems {
		lines = append(lines, "  - "+p.String())
	}
	return strings.Join(lines, "\n")
}

func appendOnce(list []Problem, p Problem) []Problem {
	if slices.Contains(list, p) {
		return list
	}
	return append(list, p)
}
