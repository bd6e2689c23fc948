package l2vip

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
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

	t.Run("values that are still unknown hide no problem", func(t *testing.T) {
		s := stack.FromExample(t, l, "l2-vip")
		s.Set(t, "resources.other", "{type: 'talos:imageFactory:Schematic'}")
		s.SetInput(t, "configPatches", "[%q]", "machine: {nodeAnnotations: {schematic: '${other.id}'}}")
		s.SetInput(t, "endpoint.extraSans", "[%q]", "${other.id}.example.com")
		assert.Contains(t, s.Preview(t).Planned(),
			stack.Step{Op: apitype.OpCreate, Type: "hatalos:index:Rollout", Name: "cluster.rollout"})

		s.SetInput(t, "kubernetesVersion", "1.29.0")
		// The YAML host makes a secret list unknown as a whole, so the bad patch is in another list.
		s.SetInput(t, "workers.0.configPatches", "[%q]", "machine: {kubelet: {imgae: x}}")
		refusal := s.Fails(t, "preview").Errors()
		assert.Regexp(t, `kubernetesVersion: .*1\.30 to 1\.35`, refusal)
		assert.Regexp(t, `workers\[0\].configPatches\[0\].*imgae`, refusal)
	})

	t.Run("an empty secrets file is pointed out", func(t *testing.T) {
		s := stack.FromExample(t, l, "l2-vip")
		s.WriteFile(t, "secrets.yaml", "")
		s.SetInput(t, "secrets", "{fn::readFile: ./secrets.yaml}")
		assert.Contains(t, s.Preview(t).Warnings(), "secrets: it is empty")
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
