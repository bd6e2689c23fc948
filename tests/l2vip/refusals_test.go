package l2vip

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// testRefusals checks that problems get through the engine to the user. Which inputs are refused is for unit tests.
func testRefusals(t *testing.T) {
	l := lab.New(t)

	t.Run("all problems at once", func(t *testing.T) {
		s := stack.FromExample(t, l, "l2-vip")
		s.SetInput(t, "kubernetesVersion", "1.29.0")
		s.SetInput(t, "endpoint.vip", "192.168.10.12")
		s.SetInput(t, "network.podCidrs", "[192.168.0.0/16]")
		refusal := s.Fails(t, "up").Errors()
		for _, path := range []string{"kubernetesVersion", "endpoint.vip", "network.podCidrs"} {
			assert.Contains(t, refusal, path)
		}
		assert.Empty(t, s.Resources(t))
	})

	for name, test := range map[string]struct{ path, value, want string }{
		"a misspelt key":                  {"endpoint.extraSan", "[api.example.com]", "extraSans"},
		"a patch that Talos would refuse": {"configPatches", `["", "machine: {kubelet: {imgae: x}}"]`, `configPatches\[1\].*imgae`},
		"a patch that moves the endpoint": {
			"configPatches", `["cluster: {controlPlane: {endpoint: 'https://elsewhere:6443'}}"]`, `configPatches\[0\].*cluster.controlPlane`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := stack.FromExample(t, l, "l2-vip")
			s.SetInput(t, test.path, "%s", test.value)
			assert.Regexp(t, test.want, s.Fails(t, "preview").Output)
		})
	}
}
