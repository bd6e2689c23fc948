package aws_test

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// checkProductionPool adds a worker with all that a pool in production asks for, rebuilds it and takes it away again.
func (d *deployment) checkProductionPool(t *testing.T, v *ownVPC) {
	const exporterPort, nodePort, colleaguesPort = 9100, 30080, 7000
	v.admit(t, colleaguesPort, "203.0.113.60/32")
	d.cloud.Call(t, aws.IAM, "CreateInstanceProfile", "InstanceProfileName=own", "Path=/team/")
	defer d.cloud.Call(t, aws.IAM, "DeleteInstanceProfile", "InstanceProfileName=own")
	undo := d.Undoable(t)
	d.SetInput(t, "workers", `[{name: db, count: 1, size: m6i.large, public: true, securityGroupIds: [%s],
instanceProfile: "arn:aws:iam::123456789012:instance-profile/team/own",
dataDisks: [{sizeGb: 10}, {name: scratch, sizeGb: 125, type: st1, deleteWithNode: true}]}]`, v.group)
	d.SetInput(t, "access.rules", "[{ports: %d, sources: [nodes]}, {ports: 30000-32767, sources: [198.51.100.7], to: workers}]", exporterPort)
	d.up(t)
	d.requireWhole(t, 1, 1)
	worker := func() aws.Instance {
		instances := d.cloud.Instances(t, v.id)
		return instances[slices.IndexFunc(instances, func(i aws.Instance) bool { return i.ID == d.Nodes[1].MachineID })]
	}
	first := worker()
	assert.True(t, strings.HasSuffix(first.Profile, "/own"), first.Profile)
	assert.Contains(t, d.clients.MustTalosctl(t, "-n", d.Nodes[1].Address, "get", "machineconfig", "-o", "yaml"), "ecr-credential-provider")

	for _, port := range []uint16{exporterPort, nodePort, colleaguesPort} {
		listener, err := d.cloud.Machine(t, first.ID).Namespace().Listen(netip.AddrPortFrom(first.Address, port))
		require.NoError(t, err)
		defer listener.Close()
	}
	requireOpen := func(from *fabric.Namespace, address netip.Addr, port uint16) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		conn, err := from.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	}
	colleague := d.cloud.Stranger(t, "203.0.113.60")
	requireOpen(d.cloud.Machine(t, d.Nodes[0].MachineID).Namespace(), first.Address, exporterPort)
	requireOpen(d.lab.Fabric.Operator, first.Public, nodePort)
	requireOpen(colleague, first.Public, colleaguesPort)
	requireDropped(t, d.lab.Fabric.Operator, netip.AddrPortFrom(first.Public, exporterPort).String())
	requireDropped(t, colleague, netip.AddrPortFrom(first.Public, nodePort).String())

	disks := map[string]string{}
	for _, r := range d.Resources(t) {
		if r.Type == "aws:ebs/volume:Volume" {
			disks[r.URN.Name()] = r.ID.String()
		}
	}
	kept, scratch := disks["cluster.db-1-disk-data"], disks["cluster.db-1-disk-scratch"]
	d.SetInput(t, "workers.0.size", "m6i.xlarge")
	d.SetInput(t, "workers.0.dataDisks.0.sizeGb", "12")
	d.up(t)
	require.NotEqual(t, first.ID, worker().ID)
	assert.Subset(t, worker().Volumes, []string{kept, scratch})
	d.checkSteady(t)

	undo()
	d.up(t)
	left := d.cloud.Call(t, aws.EC2, "DescribeVolumes", "VolumeId.1="+kept)
	assert.Equal(t, "12 true available", left.First("size").Text+" "+left.First("encrypted").Text+" "+left.First("status").Text)
	assert.False(t, slices.ContainsFunc(d.cloud.Resources(t), func(r aws.Resource) bool { return r.ID == scratch }))
	d.cloud.Call(t, aws.EC2, "DeleteVolume", "VolumeId="+kept)
}
