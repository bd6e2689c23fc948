package observe_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/scene"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
)

func TestAJoinedMachineIsNotSoughtAtItsMaintenanceAddress(t *testing.T) {
	want := scene.New(t).Want
	want.Nodes[0].MaintenanceAddress = netip.MustParseAddr("10.0.0.200")
	sought := func(last *desired.Cluster) bool {
		o, err := observe.New(want, observe.Past{Last: last}, &scene.Warnings{})
		require.NoError(t, err)
		defer o.Close()
		return o.Nodes[0].MaintenanceAddress.IsValid()
	}
	last := want
	assert.True(t, sought(nil), "in a first rollout")
	assert.False(t, sought(&last))
	want.Trigger = "wiped"
	assert.True(t, sought(&last), "when the program asks for wiped machines to be installed")
}
