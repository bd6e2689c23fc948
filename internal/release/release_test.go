package release_test

import (
	"testing"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/release"
)

func TestASourceBuildHasTheVersionThatPulumiClonedItAs(t *testing.T) {
	for _, source := range []string{release.Module + "@v2.3.4", release.Module + "@0abc123", "https://example.com/my-v1.0.0/fork.git@1.0.0-rc.1"} {
		installed, err := workspace.NewPluginDescriptor(t.Context(), source, apitype.ResourcePlugin, nil, "", nil)
		require.NoError(t, err)
		assert.Equal(t, installed.Version.String(), release.VersionOf("/home/me/.pulumi/plugins/"+installed.Dir()), source)
	}
	assert.Equal(t, release.Version, release.VersionOf("/src/pulumi-hatalos-v9.9.9"))
	_, err := semver.Parse(release.Version)
	assert.NoError(t, err)
}
