package diagnose

import (
	"fmt"
	"strings"
	"time"
)

// maxListed keeps a finding about a large cluster on one screen.
const maxListed = 8

// Finding is a broken stage: what is wrong, what shows it, and what to do.
type Finding struct {
	Stage Stage
	// Summary is one line.
	Summary  string
	Evidence []string
	Fix      string
	// Patience is how long the finding must last to be permanent. Zero means that waiting may always cure it.
	Patience time.Duration
}

func (f *Finding) Error() string {
	lines := []string{f.Summary}
	for _, evidence := range f.Evidence {
		lines = append(lines, "    "+evidence)
	}
	return strings.Join(append(lines, "  Fix: "+f.Fix), "\n")
}

// Persistence notices findings that outlast their patience. Its zero value is ready to use.
type Persistence struct {
	since map[string]time.Time
}

// Observe records what one look found, and returns the first finding that has become permanent.
func (p *Persistence) Observe(now time.Time, findings []*Finding) *Finding {
	var permanent *Finding
	since := map[string]time.Time{}
	for _, finding := range findings {
		if finding.Patience == 0 {
			continue
		}
		first, seen := p.since[finding.Summary]
		if !seen {
			first = now
		}
		since[finding.Summary] = first
		if permanent == nil && now.Sub(first) >= finding.Patience {
			permanent = finding
		}
	}
	p.since = since
	return permanent
}

// listed joins names for a sentence.
func listed(names []string) string {
	last := len(names) - 1
	switch {
	case len(names) > maxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	case last > 0:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
