package components

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos/machine"
	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// obtainSecrets takes the user's bundle, or has the Talos plugin make one.
func (b *builder) obtainSecrets() error {
	if input.Given(b.suppliedSecrets) {
		b.secrets = pulumix.ApplyErr(providers.StringOutput(b.suppliedSecrets), pki.ParseBundle)
	} else {
		// It has no inputs, since lowering its one input, talosVersion, would replace every key.
		generated, err := machine.NewSecrets(b.scope.Ctx, b.scope.Child("secrets"), nil, b.scope.Protected(
			pulumi.IgnoreChanges([]string{"talosVersion"}),
			// Only so does the engine ask Guard before it replaces them.
			pulumi.DeleteBeforeReplace(true),
			pulumi.AdditionalSecretOutputs([]string{"machineSecrets", "clientConfiguration"}),
		)...)
		if err != nil {
			return err
		}
		b.secrets = pulumix.ApplyErr(typed[machine.MachineSecrets](generated.MachineSecrets), bundleOf)
	}
	b.component.Secrets = secretString(pulumix.ApplyErr(b.secrets, pki.EncodeBundle))
	return nil
}

// bundleOf turns the Talos plugin's secrets, whose keys are base64 of PEM, into machinery's.
func bundleOf(s machine.MachineSecrets) (*secrets.Bundle, error) {
	var failures error
	decode := func(text string) []byte {
		pem, err := base64.StdEncoding.DecodeString(text)
		failures = errors.Join(failures, err)
		return pem
	}
	authority := func(c machine.Certificate) *talosx509.PEMEncodedCertificateAndKey {
		return &talosx509.PEMEncodedCertificateAndKey{Crt: decode(c.Cert), Key: decode(c.Key)}
	}
	bundle := &secrets.Bundle{
		Clock:   secrets.NewClock(),
		Cluster: &secrets.Cluster{ID: s.Cluster.Id, Secret: s.Cluster.Secret},
		Secrets: &secrets.Secrets{
			BootstrapToken:            s.Secrets.BootstrapToken,
			SecretboxEncryptionSecret: s.Secrets.SecretboxEncryptionSecret,
			AESCBCEncryptionSecret:    orZero(s.Secrets.AescbcEncryptionSecret),
		},
		TrustdInfo: &secrets.TrustdInfo{Token: s.Trustdinfo.Token},
		Certs: &secrets.Certs{
			OS:                authority(s.Certs.Os),
			K8s:               authority(s.Certs.K8s),
			K8sAggregator:     authority(s.Certs.K8sAggregator),
			Etcd:              authority(s.Certs.Etcd),
			K8sServiceAccount: &talosx509.PEMEncodedKey{Key: decode(s.Certs.K8sServiceaccount.Key)},
		},
	}
	if err := errors.Join(failures, bundle.Validate()); err != nil {
		return nil, fmt.Errorf("reading the Talos plugin's secrets: %w", err)
	}
	return bundle, nil
}

func (b *builder) ofSecrets(derive func(*secrets.Bundle) string) pulumi.StringOutput {
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply(b.secrets, derive))
}

// authorities returns the CAs as the secret input of a custom resource.
func (b *builder) authorities() pulumi.Output {
	return pulumi.ToSecret(pulumix.ApplyErr(b.secrets, func(bundle *secrets.Bundle) (map[string]any, error) {
		return plugin.Properties(pki.AuthoritiesOf(bundle))
	}).Untyped())
}
