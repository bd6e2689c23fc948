package problem_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestAFloodOfProblemsIsCutShort(t *testing.T) {
	var problems problem.List
	for i := range 100_000 {
		problems.Addf(problem.Index("machines", i), "it is wrong")
	}
	lines := strings.Split(problems.Err().Error(), "\n")
	assert.Len(t, lines, 102)
	assert.Contains(t, lines[101], "and more")
	assert.True(t, problems.Has("machines[99999]"), "a check must not trust an input whose problem was dropped")
}

func TestAProblemIsOneShortLineThatEndsWithItsFix(t *testing.T) {
	var problems problem.List
	problems.Addf("tags.a\nb", "%s is wrong;\n\tfix it", "\x1b[2J\xff"+strings.Repeat("é", 1<<20))
	text := problems.Problems[0].String()
	assert.Regexp(t, `^tags\.a\\nb: \\x1b\[2Jé+ \.\.\. é+ is wrong; fix it$`, text)
	assert.True(t, utf8.ValidString(text))
	assert.Less(t, len(text), 1300)
}
