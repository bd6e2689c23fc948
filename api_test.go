package main

import (
	"flag"
	"go/importer"
	"go/token"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/compat"
)

var record = flag.Bool("record", false, "rewrite "+recordedAPI)

const (
	module      = "github.com/hatalos/pulumi-hatalos"
	recordedAPI = "internal/dev/compat/api.txt"
)

func TestNoPromiseIsBroken(t *testing.T) {
	current := promises(t)
	if *record {
		require.NoError(t, os.WriteFile(recordedAPI, []byte(strings.Join(current, "\n")+"\n"), 0o600))
	}
	text, err := os.ReadFile(recordedAPI)
	require.NoError(t, err)
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	require.NotEmpty(t, recorded)

	if breaks := compat.Breaks(recorded, current); len(breaks) > 0 {
		t.Errorf("these changes would break users:\n  %s\nKeep the old form beside the new one. "+
			"If it was never released, run `make record-api`.", strings.Join(breaks, "\n  "))
	}
}

func promises(t *testing.T) []string {
	load := importer.ForCompiler(token.NewFileSet(), "gc", compiledPackages(t)).Import
	components, err := load(module + "/components")
	require.NoError(t, err)
	goAPI, err := compat.GoAPI(components, module, load)
	require.NoError(t, err)
	schemaAPI, err := compat.Schema([]byte(schemaJSON))
	require.NoError(t, err)
	makefile, err := os.ReadFile("Makefile")
	require.NoError(t, err)
	return slices.Concat(goAPI, compat.Makefile(string(makefile)), schemaAPI)
}

// compiledPackages opens packages' types in the build cache, where compiling this test has just put them.
func compiledPackages(t *testing.T) importer.Lookup {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./components").Output()
	require.NoError(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
}
