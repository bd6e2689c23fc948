package liveconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// FuzzParse stands for a config that someone has edited on a node. Writing it out must not look like a change.
func FuzzParse(f *testing.F) {
	f.Add("version: v1alpha1\nmachine: {type: worker, kubelet: {image: 'kubelet:v1.34.3-slim@sha256:00'}}\ncluster: {apiServer: {}}\n")
	f.Add("machine: {network: {interfaces: [{vip: {ip: 10.5.0.10}}]}}\ncluster: {}\n---\napiVersion: v1alpha1\nkind: HostnameConfig\n")
	f.Add("machine: {}\n")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := liveconfig.Parse(text)
		if err != nil {
			return
		}
		written, err := config.Text(nil)
		require.NoError(t, err)
		again, err := liveconfig.Parse(written)
		require.NoError(t, err)
		assert.Empty(t, liveconfig.Changes(config, again))
	})
}
