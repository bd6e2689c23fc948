package liveconfig

import (
	"slices"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// API is one of the two that have an authority of their own. Its value is its section of a config.
type API string

// The APIs.
const (
	TalosAPI      API = "machine"
	KubernetesAPI API = "cluster"
)

// IssuerPath is where a config has the certificate of the authority that issues.
func (a API) IssuerPath() string { return string(a) + ".ca.crt" }

// Trust is the certificates of a config's authorities for one API, in PEM.
type Trust struct {
	Issuer   string
	Accepted []string
	Worker   bool
}

// Has reports whether an authority's clients and servers are accepted.
func (t Trust) Has(certificate string) bool {
	return t.Issuer == certificate || slices.Contains(t.Accepted, certificate)
}

func (a API) fieldsOf(raw *v1alpha1.Config) (**x509.PEMEncodedCertificateAndKey, *[]*x509.PEMEncodedCertificate) {
	if a == TalosAPI {
		return &raw.MachineConfig.MachineCA, &raw.MachineConfig.MachineAcceptedCAs
	}
	return &raw.ClusterConfig.ClusterCA, &raw.ClusterConfig.ClusterAcceptedCAs
}

// Trust returns the config's authorities for an API.
func (c *Config) Trust(api API) (trust Trust) {
	issuer, accepted := api.fieldsOf(c.provider.RawV1Alpha1())
	trust.Worker = !c.ControlPlane()
	if *issuer != nil {
		trust.Issuer = string((*issuer).Crt)
	}
	for _, authority := range *accepted {
		trust.Accepted = append(trust.Accepted, string(authority.Crt))
	}
	return trust
}

// WithTrust returns the config with another issuer, and with further authorities that it accepts.
func (c *Config) WithTrust(api API, issuer pki.KeyPair, accepted []pki.KeyPair) (*Config, error) {
	if !c.ControlPlane() {
		issuer.Key = ""
	}
	provider, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		issuerField, acceptedField := api.fieldsOf(raw)
		*issuerField = issuer.Encoded()
		for _, authority := range accepted {
			*acceptedField = append(*acceptedField, &x509.PEMEncodedCertificate{Crt: []byte(authority.Certificate)})
		}
		return nil
	})
	if err != nil {
		return nil, errUnreadable
	}
	return from(provider)
}
