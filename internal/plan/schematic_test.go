package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/plantest"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func TestAPoolAddsToTheClustersSchematic(t *testing.T) {
	req := plantest.MetalRequest()
	req.Schematic = plan.SchematicRequest{Extensions: []string{"iscsi-tools"}, KernelArgs: []string{"quiet"}, SecureBoot: new(true)}
	req.Workers[0].Schematic = plan.SchematicRequest{
		Given:      input.Of("customization: {meta: [{key: 12, value: a}], systemExtensions: {officialExtensions: [acme/driver]}}"),
		KernelArgs: []string{" a: b "}, Overlay: &plan.Overlay{Name: "rock64", Image: "siderolabs/sbc-rockchip"}, SecureBoot: new(false),
	}
	c := plantest.Build(t, req, plantest.Metal)
	assert.Equal(t, plan.Contents{Extensions: []string{"siderolabs/iscsi-tools"}, KernelArgs: []string{"quiet"}}, c.Pools[0].Schematic.Contents())
	assert.Equal(t, []bool{true, false}, []bool{c.Pools[0].Schematic.SecureBoot, c.Pools[1].Schematic.SecureBoot})
	text, err := c.Pools[1].Schematic.Text()
	require.NoError(t, err)
	assert.YAMLEq(t, `{overlay: {name: rock64, image: siderolabs/sbc-rockchip}, customization: {meta: [{key: 12, value: a}],
  extraKernelArgs: [quiet, "a: b"], systemExtensions: {officialExtensions: [acme/driver, siderolabs/iscsi-tools]}}}`, text)
}

func TestSchematicRefusals(t *testing.T) {
	id := input.Of(strings.Repeat("AB", 32) + "\n")
	for want, given := range map[string]plan.SchematicRequest{
		"workers[0].schematic: nothing can be added":       {Given: id, KernelArgs: []string{"quiet"}},
		"workers[0].schematic: it is neither an id":        {Given: input.Of("abab")},
		"workers[0].schematic: it has no customization":    {Given: input.Of("systemExtensions: {}")},
		"workers[0].overlay: it needs a name and an image": {Overlay: &plan.Overlay{Name: "rock64"}},
	} {
		req := plantest.MetalRequest()
		req.Workers[0].Schematic = given
		var problems problem.List
		plan.Build(&problems, req, plantest.Metal)
		assert.ErrorContains(t, problems.Err(), want)
	}
}
