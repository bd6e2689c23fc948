package cluster

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/pulumiverse/pulumi-talos/sdk/go/talos/machine"
	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// keys are a cluster's secrets.
type keys struct {
	// given is the bundle as it was made or passed. The one in force may have other authorities.
	given, bundle pulumix.Output[*secrets.Bundle]
}

func keysOf(bundle pulumix.Output[*secrets.Bundle]) keys { return keys{bundle, bundle} }

// obtainSecrets takes the user's bundle, or has the Talos plugin make one.
func obtainSecrets(scope providers.Scope, supplied input.Value[string]) (keys, error) {
	if input.Given(supplied) {
		return keysOf(pulumix.ApplyErr(providers.StringOutput(supplied), pki.ParseBundle)), nil
	}
	// It has no inputs, since lowering its one input, talosVersion, would replace every key.
	generated, err := machine.NewSecrets(scope.Ctx, scope.Child("secrets"), nil, scope.Protected(
		pulumi.IgnoreChanges([]string{"talosVersion"}),
		// Only so does the engine ask Guard before it replaces them.
		pulumi.DeleteBeforeReplace(true),
		pulumi.AdditionalSecretOutputs([]string{"machineSecrets", "clientConfiguration"}),
	)...)
	if err != nil {
		return keys{}, err
	}
	return keysOf(pulumix.ApplyErr(pulumix.MustConvertTyped[machine.MachineSecrets](generated.MachineSecrets), bundleOf)), nil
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
			AESCBCEncryptionSecret:    ptr.Deref(s.Secrets.AescbcEncryptionSecret, ""),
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

// rotated returns the keys with the authorities that Guard has made in place of the bundle's.
func (k keys) rotated(g guard) keys {
	k.bundle = pulumix.Apply2Err(k.given, g.Rotations, func(bundle *secrets.Bundle, stored map[string]any) (*secrets.Bundle, error) {
		var rotations pki.Rotations
		text, err := json.Marshal(stored)
		err = cmp.Or(err, json.Unmarshal(text, &rotations))
		return rotations.Apply(bundle), err
	})
	return k
}

// derive returns something of the given bundle, which no rotation by the package changes.
func (k keys) derive(part func(*secrets.Bundle) string) pulumi.StringOutput {
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply(k.given, part))
}

// authorities returns the CAs as the secret input of a custom resource.
func (k keys) authorities() pulumi.Output {
	return pulumi.ToSecret(pulumix.ApplyErr(k.bundle, func(bundle *secrets.Bundle) (map[string]any, error) {
		return plugin.Properties(pki.AuthoritiesOf(bundle))
	}).Untyped())
}

// text returns the secrets as a secrets.yaml.
func (k keys) text() pulumi.StringOutput {
	return providers.Secret(pulumix.ApplyErr(k.bundle, pki.EncodeBundle))
}
