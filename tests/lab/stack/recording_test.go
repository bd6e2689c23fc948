package stack

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestWhatDisturbsARecordedStack(t *testing.T) {
	const server, rollout = "aws:ec2/instance:Instance", "hatalos:index:Rollout"
	for title, c := range map[string]struct {
		kind     string
		ops      []apitype.OpType
		disturbs bool
	}{
		"no change":            {rollout, []apitype.OpType{apitype.OpSame}, false},
		"an update in place":   {server, []apitype.OpType{apitype.OpUpdate}, false},
		"a visit to the nodes": {rollout, []apitype.OpType{apitype.OpUpdate}, true},
		"a deletion":           {server, []apitype.OpType{apitype.OpDelete}, true},
		"a replacement":        {server, []apitype.OpType{apitype.OpCreateReplacement, apitype.OpReplace}, true},
		"no verdict":           {server, nil, true},
	} {
		urn := resource.URN("urn:pulumi:lab::project::" + c.kind + "::child")
		var preview Events
		for _, op := range c.ops {
			preview = append(preview, apitype.EngineEvent{ResourcePreEvent: &apitype.ResourcePreEvent{
				Metadata: apitype.StepEventMetadata{Op: op, URN: string(urn)},
			}})
		}
		found := disturbances([]apitype.ResourceV3{{URN: urn, Type: urn.Type()}}, preview)
		assert.Equal(t, c.disturbs, len(found) > 0, title)
	}
}

func TestARecordingIsPreviewedByTheRealEngine(t *testing.T) {
	l := lab.New(t)
	s := FromYAML(t, l, `
name: recorded
runtime: yaml
resources:
  secrets: {type: 'talos:machine:Secrets'}
outputs:
  network: id-in-this-lab
`)
	s.Up(t, append(Verbose(), "--skip-preview")...)
	s.RequireNoLeaks(t)
	checkout, err := tools.Root()
	require.NoError(t, err)
	dir := filepath.Join(l.Dir, "v0.0", "recorded")
	s.record(t, dir, Foreign{"network": "id-in-this-lab"}, checkout)
	export, err := os.ReadFile(filepath.Join(dir, exportFile))
	require.NoError(t, err)
	assert.Contains(t, string(export), placeholder("network"))

	old := s.fromRecording(t, dir, Foreign{"network": "id-in-another-lab"})
	state := old.Resources(t)
	assert.Equal(t, "id-in-another-lab", state[0].Outputs["network"])
	assert.Empty(t, disturbances(state, old.Preview(t).Events))

	old.Set(t, "resources", "{renamed: {type: 'talos:machine:Secrets'}}")
	assert.Equal(t, []string{"[delete] talos:machine/secrets:Secrets secrets"}, disturbances(state, old.Preview(t).Events))
}
