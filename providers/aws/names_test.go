package aws

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNamesSuitAWSForAnyLabel(t *testing.T) {
	labels := rapid.OneOf(rapid.String(), rapid.StringMatching(`(internal|sg|-)?-?[a-z0-9-]{0,63}`))
	purposes := rapid.SampledFrom([]string{"int", "ext-k8s", "int-talos", "controlplane"})
	limits := rapid.SampledFrom([]int{balancerNameLimit, clusterIDLimit, roleNameLimit, groupNameLimit})
	rapid.Check(t, func(t *rapid.T) {
		label, purpose, limit := labels.Draw(t, "label"), purposes.Draw(t, "purpose"), limits.Draw(t, "limit")
		name := physicalName(label, purpose, "sg-1", limit)
		require.LessOrEqual(t, len(name), limit)
		require.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)+$`, name)
		require.NotRegexp(t, `^(internal|sg)-`, name)
		require.NotEqual(t, name, physicalName(label, purpose, "sg-2", limit))
		require.NotEqual(t, name, physicalName(label+"x", purpose, "sg-1", limit), "labels that differ beyond the cut")
	})
}

// A change here would rename the cloud controller's tag, or replace every subnet, in stacks that exist.
func TestStoredFormats(t *testing.T) {
	assert.Equal(t, "production-eu-ext-talos-44d3d48f", physicalName("production-europe", "ext-talos", "sg-1", balancerNameLimit))
	var ranges []string
	for slot := range maxZones {
		private, public := subnetRanges(netip.MustParsePrefix("172.16.0.0/16"), slot)
		ranges = append(ranges, private.String(), public.String())
	}
	assert.Equal(t, []string{
		"172.16.0.0/18", "172.16.192.0/20", "172.16.64.0/18", "172.16.208.0/20", "172.16.128.0/18", "172.16.224.0/20",
	}, ranges)
}
