// Package realclouds brings each cloud's first example up on real Talos, which boots from the server's user data.
package realclouds

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/openstack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/talos"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

func TestMain(m *testing.M) {
	lab.Main(m, slices.Concat(stack.ClientTools(), aws.Tools(), []tools.Tool{talos.Files, openstack.Services, openstack.Plugin})...)
}

func TestFirstExamples(t *testing.T) {
	t.Run("OpenStack", func(t *testing.T) {
		l := realLab(t)
		cloud := openstack.Start(t, l)
		s := stack.FromExample(t, l, "openstack-octavia")
		s.Env = append(s.Env, cloud.Env()...)
		userDataIsShut(t, comesUp(t, s, openstack.OperatorAddress))
		s.Destroy(t)
	})
	t.Run("AWS", func(t *testing.T) {
		l := realLab(t)
		cloud := aws.Start(t, l)
		s := stack.FromExample(t, l, "aws")
		s.Env = append(s.Env, cloud.Env()...)
		comesUp(t, s, aws.Operator)
		s.Destroy(t)
	})
}

func realLab(t *testing.T) *lab.Lab {
	l := lab.New(t)
	l.Kind = machine.Real
	return l
}

// comesUp has pods call each other across nodes, and so through the security groups.
func comesUp(t *testing.T, s *stack.Stack, operator netip.Addr) *lab.Cluster {
	s.Up(t, "--skip-preview")
	cluster := s.Cluster(t)
	nodes := cluster.MustKubectl(t, "get", "nodes", "-o", "wide")
	assert.Equal(t, 5, strings.Count(nodes, " Ready "), nodes)
	assert.Equal(t, 5, strings.Count(nodes, "containerd://2."), nodes)

	assert.Contains(t, traffic.StartWeb(t, cluster, operator).Ask(t), "answered")
	t.Log(cluster.AwaitPods(t))
	return cluster
}
