package main

import (
	"cmp"
	"encoding/base64"
	"slices"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/protobuf/types/known/structpb"
)

type object = map[string]any

func talosVersion(properties *structpb.Struct) string {
	return cmp.Or(text(properties, "talosVersion"), "v1.12")
}

// isLower compares whole versions, so that v1.12 is below v1.12.6.
func isLower(version, than string) bool {
	a, errA := semver.ParseTolerant(version)
	b, errB := semver.ParseTolerant(than)
	return errA == nil && errB == nil && a.LT(b)
}

func newSecrets(version string, preview bool) (*structpb.Struct, error) {
	if preview {
		return structpb.NewStruct(object{
			"talosVersion":        version,
			"machineSecrets":      plugin.UnknownObjectValue,
			"clientConfiguration": plugin.UnknownObjectValue,
		})
	}
	contract, err := config.ParseContractFromVersion(version)
	if err != nil {
		return nil, err
	}
	bundle, err := secrets.NewBundle(secrets.NewFixedClock(time.Now()), contract)
	if err != nil {
		return nil, err
	}
	admin, err := bundle.GenerateTalosAPIClientCertificate(role.MakeSet(role.Admin))
	if err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	pair := func(p *x509.PEMEncodedCertificateAndKey) object {
		return object{"cert": encode(p.Crt), "key": encode(p.Key)}
	}
	return marshalSecrets(version, object{
		"machineSecrets": object{
			"certs": object{
				"etcd":              pair(bundle.Certs.Etcd),
				"k8s":               pair(bundle.Certs.K8s),
				"k8sAggregator":     pair(bundle.Certs.K8sAggregator),
				"k8sServiceaccount": object{"key": encode(bundle.Certs.K8sServiceAccount.Key)},
				"os":                pair(bundle.Certs.OS),
			},
			"cluster": object{"id": bundle.Cluster.ID, "secret": bundle.Cluster.Secret},
			"secrets": object{
				"bootstrapToken":            bundle.Secrets.BootstrapToken,
				"secretboxEncryptionSecret": bundle.Secrets.SecretboxEncryptionSecret,
			},
			"trustdinfo": object{"token": bundle.TrustdInfo.Token},
		},
		"clientConfiguration": object{
			"caCertificate":     encode(bundle.Certs.OS.Crt),
			"clientCertificate": encode(admin.Crt),
			"clientKey":         encode(admin.Key),
		},
	})
}

// keepSecrets returns stored secrets, which the engine hands over without their marks, under a version.
func keepSecrets(stored *structpb.Struct, version string) (*structpb.Struct, error) {
	return marshalSecrets(version, stored.AsMap())
}

func marshalSecrets(version string, state object) (*structpb.Struct, error) {
	state["talosVersion"] = version
	properties := resource.NewPropertyMapFromMap(state)
	markSecretLeaves(properties)
	return plugin.MarshalProperties(properties, wire)
}

var secretLeaves = []resource.PropertyKey{
	"key", "clientKey", "secret", "token", "bootstrapToken", "secretboxEncryptionSecret",
}

func markSecretLeaves(properties resource.PropertyMap) {
	for key, value := range properties {
		if value.IsObject() {
			markSecretLeaves(value.ObjectValue())
		} else if slices.Contains(secretLeaves, key) {
			properties[key] = resource.MakeSecret(value)
		}
	}
}
