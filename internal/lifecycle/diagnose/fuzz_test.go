package diagnose

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
)

// FuzzLog takes a node's log all the way to an error's evidence.
func FuzzLog(f *testing.F) {
	const secret = "hunter2-hunter2"
	f.Add("2026-01-01T00:00:00Z stderr P Error: unknown flag ", "\n2026-01-01T00:00:00Z stderr F --a\nUsage:\n  --b\n")
	f.Add("\x1b[31mpanic: \xff", "\r\n\tframe\n")
	r := newRedactor([]desired.Node{{Config: "machine: {token: " + secret + "}"}})
	f.Fuzz(func(t *testing.T, before, after string) {
		lines := excerpt(splitLog(before + secret + after))
		assert.LessOrEqual(t, len(lines), shownLogLines+2)
		for _, line := range lines {
			shown := r.line(line)
			assert.NotContains(t, shown, secret)
			assert.False(t, strings.ContainsFunc(shown, unicode.IsControl), "%q", shown)
		}
	})
}
