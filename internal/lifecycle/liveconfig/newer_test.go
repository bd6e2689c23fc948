package liveconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConfigOfANewerTalosIsReadAndCompared(t *testing.T) {
	const known = "version: v1alpha1\ncluster: {clusterName: a}\nmachine:\n  type: worker\n"
	plain, err := Parse(known)
	require.NoError(t, err)
	newer, err := Parse(known + `  novelty: true
---
{apiVersion: v1alpha1, kind: EtcFileConfig, name: a}
---
{apiVersion: v1alpha1, kind: LinkConfig, name: eth0, novelty: true}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"EtcFileConfig[a]", "LinkConfig[eth0]", "machine.novelty"}, Changes(newer, plain))

	checked, err := newer.WithoutUnknown()
	require.NoError(t, err)
	assert.Empty(t, Changes(checked, plain))
}
