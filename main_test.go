package main

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/schema"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	generated, err := schema.Generate(hatalos(), ".")
	require.NoError(t, err)
	encoded, err := generated.JSON()
	require.NoError(t, err)

	for path, want := range map[string]string{"schema.json": encoded, "docs/reference.md": generated.Reference()} {
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, want, string(got), "%s is out of date; run `make generate`", path)
	}
}
