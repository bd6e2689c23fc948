package steps

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

func TestAnAuthorityNeverChanges(t *testing.T) {
	change := &plugin.Change[AuthorityKeysInputs, IssuedPair]{New: AuthorityKeysInputs{CommonName: "first"}}
	made, err := AuthorityKeys.Apply(t.Context(), change)
	require.NoError(t, err)
	require.NotNil(t, made.Key)

	change.State, change.New.CommonName = made, "second"
	assert.False(t, AuthorityKeys.Outdated(change, true))
	again, err := AuthorityKeys.Apply(t.Context(), change)
	require.NoError(t, err)
	assert.Equal(t, made, again)
}

func TestAServerCertificateRenewsInItsLastThird(t *testing.T) {
	authority, err := pki.NewAuthority("prod")
	require.NoError(t, err)
	change := &serverCertificateChange{New: ServerCertificateInputs{Authority: authority, Hosts: []string{"10.5.0.9"}, Validity: desired.Duration(year)}}
	first, err := ServerCertificate.Apply(t.Context(), change)
	require.NoError(t, err)

	change.State = first
	assert.True(t, ServerCertificate.Outdated(change, true))
	for left, renews := range map[time.Duration]bool{year: false, year / 2: false, year / 4: true, -year: true} {
		change.State.NotAfter = new(time.Now().Add(left))
		assert.Equal(t, renews, ServerCertificate.Outdated(change, false), left)
	}
	renewed, err := ServerCertificate.Apply(t.Context(), change)
	require.NoError(t, err)
	assert.NotEqual(t, *first.Key, *renewed.Key)
	assert.WithinDuration(t, time.Now().Add(year), *renewed.NotAfter, time.Hour)
}
