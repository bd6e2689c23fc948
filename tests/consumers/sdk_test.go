package consumers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

func testTypeScript(t *testing.T, sdks string) {
	l := lab.New(t)
	s := copyExample(t, l, "l2-vip-ts", "index.ts", "package.json", "tsconfig.json")
	for _, file := range []string{"automation.ts", "mistakes.ts"} {
		s.WriteFile(t, file, read(t, "testdata", file))
	}
	run(t, checkout(t), s.Env, "make", "install", "VERSION="+stamped, "BIN_DIR="+l.Dir)

	// This is what `npm install` does, which needs a registry. Node finds the other packages in a parent folder.
	packages := l.Path(nodeModules{})
	require.NoError(t, os.Symlink(packages, filepath.Join(l.Dir, "node_modules")))
	s.Env = append(s.Env, "PATH="+filepath.Join(packages, ".bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	installed := filepath.Join(s.Dir, "node_modules", "@hatalos", "pulumi-hatalos")
	require.NoError(t, os.CopyFS(installed, os.DirFS(filepath.Join(sdks, "nodejs"))))
	run(t, installed, s.Env, "node", "scripts/postinstall.js")
	run(t, s.Dir, s.Env, "sh", "-c", "tsc")

	addresses := []string{"192.168.30.11", "192.168.30.12", "192.168.30.13", "192.168.30.21"}
	l.Metal("192.168.30.0/24").Boot(t, addresses...)
	printed := run(t, s.Dir, s.Env, "node", "bin/automation.js", stack.Name)
	assert.Contains(t, printed, "endpoint https://192.168.30.10:6443")
	assert.Contains(t, printed, "secret outputs kubeconfig,talosconfig")
	requireWorking(t, s.Cluster(t), addresses...)
	assert.Equal(t, []string{stamped}, pluginVersions(t, s))
}

// testPython type-checks the example against the SDK. Pulumi's own package is not installed, so its types are unknown.
func testPython(t *testing.T, sdks string) {
	dir := lab.New(t).Dir
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(sdks, "python"))))
	example := read(t, checkout(t, "examples", "l2-vip-python", "__main__.py"))
	write(t, filepath.Join(dir, "example.py"), example)
	run(t, dir, os.Environ(), "python3", "-m", "compileall", "-q", ".")

	write(t, filepath.Join(dir, "mistake.py"), strings.Replace(example, "node_cidrs", "node_cidr", 1))
	check := exec.CommandContext(t.Context(), "mypy", "--ignore-missing-imports", "--follow-imports=silent", "example.py", "mistake.py")
	check.Dir = dir
	out, _ := check.CombinedOutput() // It must find the mistake, and so fails.
	assert.Regexp(t, `mistake.py:\d+: error: Unexpected keyword argument "node_cidr"`, string(out))
	assert.NotContains(t, string(out), "example.py")
}

func testGoSDK(t *testing.T, sdks string) {
	dir := filepath.Join(sdks, "go")
	assert.Contains(t, read(t, dir, "go.mod"), "module "+module+"/sdk/go\n")
	// The checkout's versions are the ones that the lab has, compiled.
	write(t, filepath.Join(dir, "go.mod"), strings.Replace(read(t, checkout(t, "go.mod")), module, module+"/sdk/go", 1))
	write(t, filepath.Join(dir, "go.sum"), read(t, checkout(t, "go.sum")))
	run(t, dir, os.Environ(), "go", "build", module+"/sdk/go/hatalos")
}
