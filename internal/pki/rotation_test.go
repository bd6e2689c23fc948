package pki_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

func TestARotationHappensOnceForEachText(t *testing.T) {
	given := pkitest.Authorities(t)
	rotate := func(r pki.Rotation, text string) pki.Rotations {
		r, err := r.Rotate(text, given.Talos, pki.NewTalosAuthority)
		require.NoError(t, err)
		return pki.Rotations{Talos: r}
	}
	first := rotate(pki.Rotation{}, "leaked")
	assert.NotEqual(t, given.Talos, first.Of(given).Talos)
	assert.Equal(t, given.Kubernetes, first.Of(given).Kubernetes)
	assert.Equal(t, first, rotate(first.Talos, "leaked"))
	assert.Equal(t, first, rotate(first.Talos, ""), "removing the text brings no old key back")

	second := rotate(first.Talos, "again")
	assert.Equal(t, second.Of(given), second.Of(first.Of(given)), "the secrets of any earlier time give today's keys")
	assert.Equal(t, []pki.KeyPair{given.Talos, first.Talos.Current}, second.Since(given, second.Of(given)).Talos, "the first did not finish")
	assert.Equal(t, []pki.KeyPair{first.Talos.Current}, second.Since(first.Of(given), second.Of(given)).Talos)
	assert.Empty(t, second.Since(second.Of(given), second.Of(given)).Talos)
}
