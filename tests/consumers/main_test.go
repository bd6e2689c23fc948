// Package consumers installs and uses the package as its users do, in folders outside the checkout. The checkout's own
// plugin is not on PATH here.
package consumers

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const (
	module = "github.com/hatalos/pulumi-hatalos"
	// stamped is not the version that the source names, so a plugin that reports it was stamped.
	stamped = "7.8.9-rc.1"
)

func TestMain(m *testing.M) {
	needs := stack.Tools(offlineGo{}, node, nodeModules{}, mypy, tools.System{Name: "git", Package: "git"})
	lab.Main(m, slices.DeleteFunc(needs, func(tool tools.Tool) bool { return tool.Command() == tools.Product.Name })...)
}

func TestConsumers(t *testing.T) {
	_, err := exec.LookPath(tools.Product.Name)
	require.Error(t, err, "take %s off your PATH: Pulumi would prefer it to the plugins under test", tools.Product.Name)
	l := lab.New(t)
	server := serveRepository(t, l)
	sdks := stablePath(l, "sdk")
	run(t, checkout(t), os.Environ(), "make", "sdks", "VERSION="+stamped, "SDK_DIR="+sdks)

	for name, test := range map[string]func(*testing.T){
		"archive and YAML": testArchive,
		"Go module":        func(t *testing.T) { testGoModule(t, server) },
		"git package":      func(t *testing.T) { testGitPackage(t, server) },
		"TypeScript":       func(t *testing.T) { testTypeScript(t, sdks) },
		"Python":           func(t *testing.T) { testPython(t, sdks) },
		"Go SDK":           func(t *testing.T) { testGoSDK(t, sdks) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func checkout(t *testing.T, path ...string) string {
	t.Helper()
	root, err := tools.Root()
	require.NoError(t, err)
	return filepath.Join(root, filepath.Join(path...))
}

// stablePath is the same in every run, so Go's build cache serves what is compiled there.
func stablePath(l *lab.Lab, name string) string { return filepath.Join(filepath.Dir(l.Dir), name) }

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// run returns all that a command printed. The command must succeed.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	t.Logf("%s %s took %.1f s of processor time", name, strings.Join(args, " "),
		(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	return string(out)
}

// copyExample returns a stack of an example's files, as they are.
func copyExample(t *testing.T, l *lab.Lab, name string, files ...string) *stack.Stack {
	t.Helper()
	s := stack.FromYAML(t, l, read(t, checkout(t, "examples", name, "Pulumi.yaml")))
	for _, file := range files {
		s.WriteFile(t, file, read(t, checkout(t, "examples", name, file)))
	}
	return s
}

// requireWorking checks that both APIs answer, and that the machines at the addresses, and no others, are Ready.
func requireWorking(t *testing.T, cluster *lab.Cluster, addresses ...string) {
	t.Helper()
	ready := cluster.MustKubectl(t, "get", "nodes", "-o", `jsonpath={range .items[*]}`+
		`{.status.conditions[?(@.type=="Ready")].status}={.status.addresses[?(@.type=="InternalIP")].address}{"\n"}{end}`)
	var want, got []string
	for line := range strings.Lines(ready) {
		first, _, _ := strings.Cut(strings.TrimSpace(line), " ") // A dual-stack node has a second address.
		got = append(got, first)
	}
	for _, address := range addresses {
		want = append(want, "True="+address)
	}
	assert.ElementsMatch(t, want, got)
	assert.Contains(t, cluster.MustTalosctl(t, "-n", strings.Join(addresses, ","), "version"), "Server:")
}

// pluginVersions returns the version that each of the stack's hatalos providers asks for.
func pluginVersions(t *testing.T, s *stack.Stack) (versions []string) {
	t.Helper()
	for _, resource := range s.Resources(t) {
		if resource.Type == "pulumi:providers:hatalos" {
			version, _ := resource.Inputs["version"].(string)
			versions = append(versions, version)
		}
	}
	return versions
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
