// Package problem gathers what is wrong with a program's inputs, so that it is all reported at once.
package problem

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxProblems and the lengths keep the error about a wrong file readable, and quick to make.
	maxProblems     = 100
	maxPathLength   = 200
	maxReasonLength = 1200
)

// Problem is one fault of the inputs. Reason says what is wrong and how to fix it.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// New returns a problem on one line that is safe to print.
func New(path, format string, args ...any) Problem {
	var lines []string // a provider's error has several
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		lines = append(lines, strings.Trim(line, " \t\r\n"))
	}
	return Problem{printable(path, maxPathLength), printable(strings.Join(lines, " "), maxReasonLength)}
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// List collects problems, which stop a deployment, and warnings, which do not.
type List struct {
	Problems []Problem
	Warnings []Problem
}

// Addf records a problem at a property path such as controlPlanes[0].count.
func (l *List) Addf(path, format string, args ...any) {
	l.Problems = appendOnce(l.Problems, path, format, args...)
}

// Warnf records a warning at a property path.
func (l *List) Warnf(path, format string, args ...any) {
	l.Warnings = appendOnce(l.Warnings, path, format, args...)
}

// Full reports whether further problems are dropped.
func (l *List) Full() bool { return len(l.Problems) > maxProblems }

// Has reports whether there may be a problem at the path, or at a property inside it.
func (l *List) Has(path string) bool {
	return l.Full() || slices.ContainsFunc(l.Problems, func(p Problem) bool { return Within(p.Path, path) })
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
	for _, p := range e.Problems[:min(len(e.Problems), maxProblems)] {
		lines = append(lines, "  - "+p.String())
	}
	if len(e.Problems) > maxProblems {
		lines = append(lines, "  and more, which will show once these are fixed")
	}
	return strings.Join(lines, "\n")
}

func appendOnce(list []Problem, path, format string, args ...any) []Problem {
	if len(list) > maxProblems {
		return list
	}
	p := New(path, format, args...)
	if slices.Contains(list, p) {
		return list
	}
	return append(list, p)
}

// printable keeps the start of a long text, which says what is wrong, and its end, which names the fix. It spells out
// what a terminal would hide or obey, and bytes that gRPC would refuse to carry.
func printable(text string, limit int) string {
	if len(text) > limit {
		const gap = " ... "
		half := (limit - len(gap)) / 2
		text = strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
	}
	var shown strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
