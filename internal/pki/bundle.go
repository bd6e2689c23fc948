package pki

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"go.yaml.in/yaml/v4"

	"github.com/hatalos/pulumi-hatalos/internal/yamltext"
)

const (
	maxBundleBytes = 256 << 10
	bundleHint     = "pass the text of a secrets.yaml from `talosctl gen secrets`"
)

// ParseBundle reads a secrets.yaml. Its errors hold nothing of the text.
func ParseBundle(text string) (*secrets.Bundle, error) {
	if len(text) > maxBundleBytes {
		return nil, fmt.Errorf("it is over %d bytes, far more than a bundle; %s", maxBundleBytes, bundleHint)
	}
	documents, err := yamltext.Documents(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, bundleHint)
	}
	if len(documents) > 1 {
		return nil, errors.New("it has several documents, and a bundle is one; " + bundleHint)
	}
	for _, document := range documents {
		if err := yamltext.RefuseEncrypted(document); err != nil {
			return nil, err
		}
	}
	bundle := &secrets.Bundle{Clock: secrets.NewClock()}
	if len(documents) == 0 || documents[0].Decode(bundle) != nil {
		return nil, errors.New("it is not a Talos secrets bundle; " + bundleHint + ", not the file's name" + yamltext.UnseenCause(text))
	}
	if err := bundle.Validate(); err != nil {
		return nil, fmt.Errorf("the bundle is incomplete (%s); %s", strings.Join(strings.Fields(err.Error()), " "), bundleHint)
	}
	certs := bundle.Certs
	for i, pair := range []*x509.PEMEncodedCertificateAndKey{certs.OS, certs.K8s, certs.K8sAggregator, certs.Etcd} {
		if _, err := tls.X509KeyPair(pair.Crt, pair.Key); err != nil {
			return nil, fmt.Errorf("the key of certs.%s does not match its certificate; take both from the same secrets.yaml",
				[]string{"os", "k8s", "k8saggregator", "etcd"}[i])
		}
	}
	return bundle, nil
}

// EncodeBundle writes a secrets.yaml.
func EncodeBundle(bundle *secrets.Bundle) (string, error) {
	text, err := yaml.Marshal(bundle)
	return string(text), err
}

// AuthoritiesOf returns the CAs of a bundle's two APIs.
func AuthoritiesOf(bundle *secrets.Bundle) Authorities {
	return Authorities{
		Talos:      KeyPair{Certificate: string(bundle.Certs.OS.Crt), Key: string(bundle.Certs.OS.Key)},
		Kubernetes: KeyPair{Certificate: string(bundle.Certs.K8s.Crt), Key: string(bundle.Certs.K8s.Key)},
	}
}

// Fingerprint identifies a bundle however its file is laid out, and reveals nothing of it.
// It is stored, so what goes into it must never change.
func Fingerprint(bundle *secrets.Bundle) string {
	certs := bundle.Certs
	hash := sha256.New()
	for _, part := range []string{
		bundle.Cluster.ID, bundle.Cluster.Secret, bundle.TrustdInfo.Token,
		bundle.Secrets.BootstrapToken, bundle.Secrets.SecretboxEncryptionSecret, bundle.Secrets.AESCBCEncryptionSecret,
		string(certs.OS.Key), string(certs.K8s.Key), string(certs.K8sAggregator.Key), string(certs.Etcd.Key), string(certs.K8sServiceAccount.Key),
	} {
		hash.Write([]byte(part + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Lineage identifies a cluster's secrets apart from the two authorities that `talosctl rotate-ca` replaces. It is
// stored, like [Fingerprint].
func Lineage(bundle *secrets.Bundle) string {
	rotated, certs := *bundle, *bundle.Certs
	certs.OS, certs.K8s, rotated.Certs = certs.Etcd, certs.Etcd, &certs
	return Fingerprint(&rotated)
}

// TokenID returns the public part of the bootstrap token.
func TokenID(bundle *secrets.Bundle) string {
	id, _, _ := strings.Cut(bundle.Secrets.BootstrapToken, ".")
	return id
}
