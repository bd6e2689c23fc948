package stack

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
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
