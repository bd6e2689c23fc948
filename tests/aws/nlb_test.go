package aws_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// nlb follows examples/aws through its life.
func nlb(t *testing.T, cloud *aws.Cloud) {
	l := lab.New(t)
	d := deploy(l, cloud, stack.FromExample(t, l, "aws"))

	step(t, "the example comes up as written", func(t *testing.T) {
		created := d.up(t, stack.Verbose()...)
		assert.NotContains(t, created.Warnings(), "another address", "the operator's lack of IPv6 is no fault of the endpoint")
		d.requireWhole(t, 3, 2)
		d.checkInstances(t, map[string]string{"m6i.large": "amd64", "m7g.large": "arm64"})
		d.checkListeners(t, false, 6443)
	})
	t.Run("recorded stacks keep what they have", func(t *testing.T) { d.CheckRecordings(t, "aws", nil) })
	t.Run("a second up changes nothing, nor one after refresh", d.checkSteady)
	t.Run("the allow-lists stop a stranger and not the nodes", func(t *testing.T) { d.checkAllowLists(t, 10) })
	t.Run("nodes, Services and the endpoint have IPv6", d.checkDualStack)
	step(t, "both APIs survive the loss of a control plane", d.checkLossOfFirst)
	step(t, "a terminated control plane comes back on its address", d.checkReplacement)

	original := d.Nodes
	step(t, "growing to five control planes and a public pool only adds", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.0.count", "5")
		d.SetInput(t, "workers.1", "{name: edge, count: 1, size: m6i.large, public: true, zones: [%sb]}", aws.Region)
		requireOnAWSOnly(t, d.up(t, "--skip-preview"), apitype.OpCreate)
		d.requireWhole(t, 5, 3)
		d.requireServing(t, patience, d.controlPlanes())
		assert.Subset(t, d.Nodes, original)

		edge := d.Nodes[len(d.Nodes)-1]
		for _, instance := range cloud.Instances(t, d.VpcID) {
			if instance.ID == edge.MachineID {
				assert.Equal(t, edge.PublicAddress, instance.Public.String())
				assert.Equal(t, aws.Region+"b", instance.Zone)
			}
		}
		requireDropped(t, l.Fabric.Operator, edge.PublicAddress+":50000")
	})
	t.Run("a pool that would turn public is refused at preview", func(t *testing.T) {
		defer d.Undoable(t)()
		d.SetInput(t, "workers.0.public", "true")
		assert.Contains(t, d.Fails(t, "preview").Errors(), "workers[0].public")
	})
	step(t, "shrinking back only deletes", func(t *testing.T) {
		d.SetInput(t, "controlPlanes.0.count", "3")
		d.SetInput(t, "workers.1", "null")
		requireOnAWSOnly(t, d.up(t, "--skip-preview"), apitype.OpDelete)
		d.requireWhole(t, 3, 2)
		d.requireServing(t, patience, d.controlPlanes())
		assert.Equal(t, original, d.Nodes)
	})

	t.Run("no key is readable in logs or state", func(t *testing.T) { d.RequireNoLeaks(t) })
	step(t, "destroy", func(t *testing.T) { d.Destroy(t) })
}

// requireOnAWSOnly fails if a run did or planned anything to an AWS resource but the one operation.
func requireOnAWSOnly(t *testing.T, result stack.Result, op apitype.OpType) {
	t.Helper()
	for _, step := range append(result.Planned(), result.Changes()...) {
		if strings.HasPrefix(step.Type, "aws:") {
			require.Equal(t, op, step.Op, "%s %s", step.Type, step.Name)
		}
	}
}
