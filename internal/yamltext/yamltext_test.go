package yamltext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

const sample = "machine:\n  sysctls:\n    a.b: \"7\"\n  files:\n    - content: |\n        one\n        two\n"

func values(t *testing.T, text string) []any {
	t.Helper()
	documents, err := yamltext.Documents(text)
	require.NoError(t, err)
	decoded := make([]any, len(documents))
	for i, document := range documents {
		require.NoError(t, document.Decode(&decoded[i]))
	}
	return decoded
}

var sameAsSample = map[string]string{
	"CRLF and a BOM":         "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
	"old Mac line ends":      strings.ReplaceAll(sample, "\n", "\r"),
	"mixed line ends":        strings.Replace(sample, "\n", "\r\n", 3),
	"blank lines at the end": sample + "\n\n\n",
	"trailing spaces":        strings.Replace(sample, "\n", "  \n", 4),
	"comments in any script": "# Größe Пемо 睫晃 👩\u200d🔬 52\u00a0℃\n" + strings.Replace(sample, `"7"`, `"7"  # “seven”`, 1),
	"document markers":       "---\n# nothing\n---\n{}\n---\n" + sample + "...\n",
	"two files with BOMs":    "\ufeff# first\n---\n\ufeff" + sample,
	"in a Go program":        "\n\t\t" + strings.ReplaceAll(sample, "\n", "\n\t\t"),
	"JSON with tabs":         "{\"machine\": {\n\t\"sysctls\": {\"a.b\": \"7\"},\n\t\"files\": [{\"content\": \"one\\ntwo\\n\"}]\n}}",
	"a standard tag":         strings.Replace(sample, `"7"`, "!!str 7", 1),
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for name, text := range sameAsSample {
		assert.Equal(t, values(t, sample), values(t, text), name)
	}
}

func TestQuotedTextIsTakenAsItIs(t *testing.T) {
	assert.Equal(t, []any{[]any{"!a", "&b", "*c", "“d”", "\u00a0", "e\u00a0f", "‘g’\n"}},
		values(t, "- '!a'\n- '&b'\n- '*c'\n- '“d”'\n- '\u00a0'\n- e\u00a0f\n- |\n  ‘g’\n"))
}

var faulty = map[string]string{
	"\xff\xfeh\x00u\x00":                  "it is not UTF-8",
	"a: hunter2 # Gr\xf6\xdfe":            "it is not UTF-8",
	"```yaml\na: hunter2\n```":            "remove the Markdown fence",
	"a:\n\tb: hunter2":                    "indent with spaces",
	"a:\n  b: 1\n  \tc: hunter2":          "indent with spaces",
	"a:\n  b:\u00a0hunter2\n  c: 1":       "no-break spaces",
	"a:\n  b\u00a0: hunter2":              "line 2 has no-break spaces",
	"a:\n\u00a0\u00a0b: hunter2":          "line 2 has no-break spaces",
	"a: hunter2\u00a0":                    "line 1 has no-break spaces",
	"a:\r\n  b: “hunter2”":                "line 2 has curly quotes",
	"password: *hunter2":                  "put a value that starts with * in quotes",
	"password: &hunter2":                  "put a value that starts with & in quotes",
	"password: !hunter2":                  "line 1 has a YAML tag",
	"a: 1\npassword: !vault |\n  hunter2": "line 2 has a YAML tag",
	"a: [hunter2":                         "it is not valid YAML or JSON",
}

func TestAFaultIsNamedWithoutItsValue(t *testing.T) {
	for text, want := range faulty {
		_, err := yamltext.Documents(text)
		if assert.ErrorContains(t, err, want, "%q", text) {
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	list := func(entry string, n int) string { return "[" + strings.Repeat(entry+",", n) + "]" }
	doubling := "a0: &a0 [x, x]\n"
	for i := range 25 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	fewerDoublings, _, _ := strings.Cut(doubling, "a9:")
	long := "- &long " + strings.Repeat("x", yamltext.MaxBytes/10) + "\n- "

	for _, c := range []struct{ within, past, want string }{
		{strings.Repeat("#", yamltext.MaxBytes), strings.Repeat("#", yamltext.MaxBytes+1), "it is 1048577 bytes"},
		{nested(yamltext.MaxDepth), nested(yamltext.MaxDepth + 1), "over 64 levels"},
		{"[&a [x], *a]", "&a [*a]", "over 64 levels"},
		{list("x", yamltext.MaxValues-2), list("x", yamltext.MaxValues-1), "over 20000 values"},
		{fewerDoublings, doubling, "over 20000 values"},
		{long + list("*long", 8), long + list("*long", 10), "over 1048576 bytes"},
		{strings.Repeat("a: b\n---\n", yamltext.MaxDocuments), strings.Repeat("a: b\n---\n", yamltext.MaxDocuments+1), "over 200 documents"},
	} {
		_, err := yamltext.Documents(c.within)
		assert.NoError(t, err, c.want)
		_, err = yamltext.Documents(c.past)
		assert.ErrorContains(t, err, c.want)
		assert.ErrorAs(t, err, new(yamltext.LimitError))
	}
}

func FuzzDocuments(f *testing.F) {
	for _, text := range sameAsSample {
		f.Add(text)
	}
	for text := range faulty {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := yamltext.Documents(text)
		if err != nil {
			assert.Regexp(t, `^(it|line \d+) [^\n]+$`, err.Error())
			return
		}
		if !strings.Contains(text, "\r") {
			onWindows, err := yamltext.Documents("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
			require.NoError(t, err)
			assert.Equal(t, documents, onWindows)
		}
	})
}
