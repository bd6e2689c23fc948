// Package released deploys today's code onto a live cluster that a release built, on real Talos.
package released

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

var release = tools.Release{Version: "0.1", Commit: "edef29f"}

func TestMain(m *testing.M) {
	lab.Main(m, append(stack.ClientTools(), talos.Files, openstack.Services, openstack.Plugin, release)...)
}

func TestReleasedCluster(t *testing.T) {
	l := lab.New(t)
	l.Kind = machine.Real
	cloud := openstack.Start(t, l)
	s := stack.FromExample(t, l, "openstack-octavia")
	s.SetInput(t, "controlPlanes.0.count", "1")
	s.SetInput(t, "workers.0.count", "1")
	today := slices.Concat(s.Env, cloud.Env())
	s.Env = slices.Concat(today, []string{"PATH=" + filepath.Dir(l.Path(release)) + ":" + os.Getenv("PATH")})
	s.Up(t, "--skip-preview")

	cluster := s.Cluster(t)
	readUserData := func(pod, node string) string {
		return cluster.RunPod(t, lab.Pod{Name: pod + node, Node: node, Image: talos.WebImage}, "/web", "-fetch", openstack.UserDataURL)
	}
	boots := func() string {
		return cluster.MustKubectl(t, "get", "nodes", "-o", "jsonpath={.items[*].status.nodeInfo.bootID}")
	}
	var before, after struct {
		Secrets          string
		Nodes, Endpoints any
	}
	s.Outputs(t, &before)
	booted := boots()
	for _, node := range cluster.NodeNames(t) {
		assert.Regexp(t, `^\d{4,} bytes`, readUserData("before-", node))
	}

	s.Env = today
	s.Up(t)
	s.Outputs(t, &after)
	assert.Equal(t, before, after)
	assert.Equal(t, booted, boots())
	for _, node := range cluster.NodeNames(t) {
		assert.Regexp(t, `^0 bytes`, readUserData("after-", node))
	}
	s.RequireNoChanges(t)
	s.Destroy(t)
}
