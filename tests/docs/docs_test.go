// Package docs checks the manual and the examples against each other and against the tests.
package docs

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var checkout = os.DirFS("../..")

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\p{L}\p{N} _-]`)
)

// files returns the text of the files under a folder whose names end in one of the suffixes, by path.
func files(t *testing.T, dir string, suffixes ...string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(checkout, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"node_modules", "venv", "bin"}, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }):
			found[name] = read(t, name)
		}
		return nil
	}))
	require.NotEmpty(t, found, dir)
	return found
}

func read(t *testing.T, name string) string {
	data, err := fs.ReadFile(checkout, name)
	require.NoError(t, err)
	return string(data)
}

func pages(t *testing.T) map[string]string {
	all := files(t, "docs", ".md")
	maps.Copy(all, files(t, "examples", ".md"))
	all["README.md"] = read(t, "README.md")
	return all
}

func anyOf(texts map[string]string, holds func(string) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(texts)), holds)
}

// A snippet may leave lines out, and indent them differently.
func TestSnippetsComeFromProgramsThatRun(t *testing.T) {
	programs := files(t, "examples", ".yaml", ".go", ".ts", ".py")
	maps.Copy(programs, files(t, "tests", "_test.go"))
	for page, text := range pages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if slices.Contains([]string{"yaml", "go", "typescript", "ts", "python"}, block[1]) {
				assert.True(t, anyOf(programs, func(program string) bool { return hasLines(program, block[2]) }),
					"%s: no example or lab test has these lines:\n%s", page, block[2])
			}
		}
	}
}

func hasLines(program, snippet string) bool {
	rest := trimmedLines(program)
	for _, line := range trimmedLines(snippet) {
		i := slices.Index(rest, line)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestLinksResolve(t *testing.T) {
	for page, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			relative, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if relative != "" {
				target = path.Join(path.Dir(page), relative)
			}
			_, err := fs.Stat(checkout, target)
			if assert.NoError(t, err, "%s links to %s", page, match[1]) && anchor != "" {
				assert.Contains(t, anchors(read(t, target)), anchor, "%s links to %s", page, match[1])
			}
		}
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(text string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for page := range files(t, "docs", ".md") {
		assert.True(t, strings.Contains(readme, "]("+page+")"), "README.md has no link to %s", page)
	}
}

func TestEveryExampleIsListedExplainedAndTested(t *testing.T) {
	index, tests := read(t, "examples/README.md"), files(t, "tests", "_test.go")
	entries, err := fs.ReadDir(checkout, "examples")
	require.NoError(t, err)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		name := entry.Name()
		for _, file := range []string{"Pulumi.yaml", "README.md"} {
			_, err := fs.Stat(checkout, path.Join("examples", name, file))
			assert.NoError(t, err)
		}
		assert.True(t, strings.Contains(index, "]("+name+")"), "examples/README.md has no link to %s", name)
		use := regexp.MustCompile(`(?i)example.*"` + regexp.QuoteMeta(name) + `"`)
		assert.True(t, anyOf(tests, use.MatchString), "no lab test uses examples/%s", name)
	}
}
