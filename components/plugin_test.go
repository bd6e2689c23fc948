package components_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/release"
)

func TestEveryStepAsksForThePluginOfThisRelease(t *testing.T) {
	g := &engine{t: t}
	_, err := fromGo(g, metalArgs())
	require.NoError(t, err)

	var steps []string
	for _, key := range g.Keys() {
		if step := g.Get(key); step.Custom && strings.HasPrefix(step.TypeToken, release.Name+":") {
			steps = append(steps, key)
			assert.Equal(t, release.Version, step.RegisterRPC.GetVersion(), key)
			assert.Equal(t, release.DownloadURL, step.RegisterRPC.GetPluginDownloadURL(), key)
		}
	}
	assert.Subset(t, steps, []string{"Guard prod.guard", "Credentials prod.credentials"})
}
