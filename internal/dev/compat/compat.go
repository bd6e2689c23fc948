package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// demands joins a type to something that its users must supply, such as a required input or an interface's method.
// Unlike a promise, a demand may be dropped and may not be added.
const demands = " demands "

// Breaks returns the differences between two lists that would break a user.
func Breaks(recorded, current []string) []string {
	var breaks []string
	for _, line := range recorded {
		if !strings.Contains(line, demands) && !slices.Contains(current, line) {
			breaks = append(breaks, "removed or changed: "+line)
		}
	}
	for _, line := range current {
		subject, _, isDemand := strings.Cut(line, demands)
		if isDemand && slices.Contains(recorded, subject) && !slices.Contains(recorded, line) {
			breaks = append(breaks, "newly demanded: "+line)
		}
	}
	return breaks
}

// promises gathers a list.
type promises []string

func (p *promises) addf(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p promises) sorted() []string { return slices.Compact(slices.Sorted(slices.Values(p))) }

var describedTarget = regexp.MustCompile(`(?m)^([a-z][a-z0-9-]*):.*## `)

// Makefile lists the targets that `make help` shows.
func Makefile(text string) []string {
	var list promises
	for _, target := range describedTarget.FindAllStringSubmatch(text, -1) {
		list.addf("make %s", target[1])
	}
	return list.sorted()
}
