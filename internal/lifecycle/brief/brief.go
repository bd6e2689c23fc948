// Package brief keeps messages about hundreds of nodes short.
package brief

import (
	"errors"
	"fmt"
	"strings"
)

// Shown is how many nodes or errors a message usually names.
const Shown = 5

// List joins the first items, and counts the rest.
func List(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}

// Join joins the first errors that are not nil, and counts the rest.
func Join(failures []error) error {
	var shown []error
	count := 0
	for _, err := range failures {
		if err != nil {
			if count++; count <= Shown {
				shown = append(shown, err)
			}
		}
	}
	if count > Shown {
		shown = append(shown, fmt.Errorf("and %d more", count-Shown))
	}
	return errors.Join(shown...)
}

// Groups holds nodes by what is said of them, in the order in which it was first said.
type Groups struct {
	texts []string
	nodes map[string][]string
}

// Add says something of a node.
func (g *Groups) Add(node, text string) {
	if g.nodes == nil {
		g.nodes = map[string][]string{}
	}
	if g.nodes[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.nodes[text] = append(g.nodes[text], node)
}

// Lines returns a line for each thing that was said, after the nodes of which it was said.
func (g *Groups) Lines() (lines []string) {
	const shownNodes = 8
	for _, text := range g.texts {
		lines = append(lines, List(g.nodes[text], shownNodes)+": "+text)
	}
	return lines
}

// Paths lists the first paths of a config.
func Paths(paths []string) string {
	const shownPaths = 12
	return List(paths, shownPaths)
}
