package steps

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"testing"
	"time"

	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/dev/pkitest"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
)

const year = 365 * 24 * time.Hour

// issued returns a change in which nothing differs from credentials that were just issued.
func issued(t *testing.T) *credentialsChange {
	inputs := CredentialsInputs{
		Authorities: pkitest.Authorities(t), ClusterName: "prod", KubernetesURL: "https://10.5.0.10:6443",
		TalosHosts: []string{"10.5.0.11"}, TalosNode: "10.5.0.11", Validity: desired.Duration(year),
	}
	state, err := applyCredentials(t.Context(), &credentialsChange{New: inputs})
	require.NoError(t, err)
	return &credentialsChange{Old: new(inputs), New: inputs, State: state}
}

func TestCredentialsRenewInTheirLastThird(t *testing.T) {
	for left, renews := range map[time.Duration]bool{year: false, year / 2: false, year / 4: true, -year: true} {
		change := issued(t)
		change.State.NotAfter = new(time.Now().Add(left))
		require.Equal(t, renews, Credentials.Outdated(change, false), left)
		if !renews {
			continue
		}
		state, err := applyCredentials(t.Context(), change)
		require.NoError(t, err)
		assert.NotEqual(t, *change.State.Kubeconfig, *state.Kubeconfig)

		config, err := clientconfig.FromString(*state.Talosconfig)
		require.NoError(t, err)
		text, err := base64.StdEncoding.DecodeString(config.Contexts["prod"].Crt)
		require.NoError(t, err)
		block, _ := pem.Decode(text)
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now().Add(year), certificate.NotAfter, time.Hour)
		assert.Equal(t, []string{"os:admin"}, certificate.Subject.Organization)
	}
}

func TestANewControlPlaneLeavesTheKubeconfigAlone(t *testing.T) {
	change := issued(t)
	change.New.TalosHosts = []string{"10.5.0.11", "10.5.0.12"}

	change.Preview = true
	state, err := applyCredentials(t.Context(), change)
	require.NoError(t, err)
	assert.Equal(t, change.State.Kubeconfig, state.Kubeconfig)
	assert.Nil(t, state.Talosconfig)

	change.Preview = false
	state, err = applyCredentials(t.Context(), change)
	require.NoError(t, err)
	assert.Equal(t, change.State.Kubeconfig, state.Kubeconfig)
	assert.Contains(t, *state.Talosconfig, "10.5.0.12")
}
