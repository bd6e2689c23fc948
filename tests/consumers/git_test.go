package consumers

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

var (
	advisedCommand = regexp.MustCompile(`(?m)^\s+((?:go|pulumi plugin) .*)$`)
	// laterControlPlanes are left out of the Go example, which another suite runs in full.
	laterControlPlanes = regexp.MustCompile(`.*192\.168\.20\.1[23].*\n`)
)

func testGoModule(t *testing.T, server repository) {
	l := lab.New(t)
	keepOutOfModuleCache(t)
	s := copyExample(t, l, "l2-vip-go")
	s.WriteFile(t, "main.go", laterControlPlanes.ReplaceAllString(read(t, checkout(t, "examples", "l2-vip-go", "main.go")), ""))
	s.Env = append(s.Env, server.env...)
	run(t, s.Dir, s.Env, "go", "mod", "init", "example.com/cluster")
	run(t, s.Dir, s.Env, "go", "get", module+"@main")
	require.Contains(t, read(t, s.Dir, "go.mod"), server.commit[:12])

	// The commands that the program prints are run as they stand.
	refused := s.Fails(t, "preview")
	advice := advisedCommand.FindAllStringSubmatch(refused.Warnings(), -1)
	require.Len(t, advice, 2, refused.Output)
	for _, command := range advice {
		run(t, s.Dir, s.Env, "sh", "-c", command[1])
	}

	addresses := []string{"192.168.20.11", "192.168.20.21"}
	l.DualStackMetal("192.168.20.0/24", "fd00:20::/64").Boot(t, addresses...)
	assert.NotContains(t, s.Up(t, "--skip-preview").Warnings(), "plugin")
	requireWorking(t, s.Cluster(t), addresses...)
	assert.Equal(t, []string{strings.TrimSpace(run(t, checkout(t), s.Env, "make", "-s", "version"))}, pluginVersions(t, s))
}

// testGitPackage has the engine clone the repository and run the plugin from source.
func testGitPackage(t *testing.T, server repository) {
	l := lab.New(t)
	s := copyExample(t, l, "l2-vip")
	s.Env = append(append(s.Env, server.env...), "PULUMI_HOME="+stablePath(l, "pulumi-home"),
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false")
	s.SetInput(t, "controlPlanes.0.machines", "[{address: 192.168.10.11}]")
	s.SetInput(t, "workers", "null")
	s.Pulumi(t, "stack", "select", stack.Name)
	// This is `pulumi package add` up to its last step, Link, which the lab's YAML host is too old to have.
	s.Pulumi(t, "package", "gen-sdk", server.url, "--language=yaml", "--local", "--out=sdks")

	l.Metal("192.168.10.0/24").Boot(t, "192.168.10.11")
	s.Up(t, "--skip-preview")
	requireWorking(t, s.Cluster(t), "192.168.10.11")
	assert.Equal(t, []string{"0.0.0-x" + server.commit}, pluginVersions(t, s), "the steps must run in the plugin that was cloned")
}
