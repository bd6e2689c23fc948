package aws_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/traffic"
)

// TestOperations gives the pools of a cluster a new size, disk and zone. Its Nodes are named after their addresses.
func TestOperations(t *testing.T) {
	l := lab.New(t)
	cloud := aws.Start(t, l)
	charts.Serve(t, l)
	d := deploy(l, cloud, stack.FromExample(t, l, "aws-classic-elb"))
	d.SetInput(t, "workers.0.zones", "[%sa]", aws.Region)
	d.up(t, "--skip-preview")
	ledger, before := traffic.StartLedger(t, d.clients), slices.Clone(d.Nodes)

	var most atomic.Int64
	stop := traffic.Repeat(t, 2*time.Second, func(context.Context) { most.Store(max(most.Load(), int64(len(cloud.Instances(t, d.VpcID))))) })
	d.SetInput(t, "controlPlanes.0.size", "c5.xlarge")
	d.SetInput(t, "workers.0.diskGb", "80")
	d.SetInput(t, "workers.0.zones", "[%sa, %[1]sb]", aws.Region)
	assert.Contains(t, d.Preview(t).Output, "for its new diskGb and zones")
	d.Up(t, "--skip-preview")
	stop()
	d.Outputs(t, &d.outputs)

	d.requireWhole(t, 3, 2)
	d.requireServing(t, patience, d.controlPlanes())
	ledger.RequireNothingLost(t, d.clients)
	assert.EqualValues(t, 5, most.Load(), "the most instances at once")
	built := map[string]string{}
	for _, instance := range cloud.Instances(t, d.VpcID) {
		size := cloud.Call(t, aws.EC2, "DescribeVolumes", "VolumeId.1="+instance.Volumes[0]).First("size").Text
		built[instance.ID] = instance.Type + " " + size + " " + instance.Zone
	}
	for i, want := range []string{"c5.xlarge 50", "c5.xlarge 50", "c5.xlarge 50", "c5.large 80 " + aws.Region + "a", "c5.large 80 " + aws.Region + "b"} {
		assert.Contains(t, built[d.Nodes[i].MachineID], want)
		assert.Equal(t, i < 4, before[i].Address == d.Nodes[i].Address, "only a node that moves gets another address")
	}
	d.checkSteady(t)
	d.Destroy(t)
}
