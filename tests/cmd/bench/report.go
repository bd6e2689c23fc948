package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab/demo"
)

// report gathers the figures, so that they can be printed together at the end.
type report struct {
	mu       sync.Mutex
	sections map[measure][]string
}

// add records a measure's figures, and shows them at once in case a later measure fails.
func (r *report) add(m measure, title string, lines ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sections == nil {
		r.sections = map[measure][]string{}
	}
	text := fmt.Sprintf("\n[%s, %s] %s\n  %s\n", m, m.nodes(), title, strings.Join(lines, "\n  "))
	r.sections[m] = append(r.sections[m], text)
	fmt.Print(text)
}

func (r *report) print() {
	demo.Sayf("All figures")
	for _, m := range measures {
		fmt.Print(strings.Join(r.sections[m], ""))
	}
}

// figure is a line that has no target.
func figure(name, format string, args ...any) string {
	return fmt.Sprintf("%-7s %-42s %s", "", name, fmt.Sprintf(format, args...))
}

// target is a line that says whether the target is met.
func target(met bool, name, format string, args ...any) string {
	verdict := "MISSED"
	if met {
		verdict = "met"
	}
	return fmt.Sprintf("%-7s %-42s %s", verdict, name, fmt.Sprintf(format, args...))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

// median times something three times.
func median(run func() time.Duration) time.Duration {
	times := []time.Duration{run(), run(), run()}
	slices.Sort(times)
	return times[1]
}
