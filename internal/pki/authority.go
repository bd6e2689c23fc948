// Package pki reads a cluster's secrets bundle and issues client certificates from its authorities.
package pki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"
)

// backdate keeps a new certificate valid on nodes whose clock is behind the operator's.
const backdate = time.Hour

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

// Authorities are the CAs of the two APIs. Clients are issued from them when needed, so a stack
// never holds a certificate that could expire and lock it out.
type Authorities struct {
	Talos      KeyPair `json:"talos"`
	Kubernetes KeyPair `json:"kubernetes"`
}

// Holder is whom client configs are for. Its JSON is a stored format.
type Holder struct {
	// Name is the user's name in Kubernetes.
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// TalosRole is empty for a holder that gets no talosconfig.
	TalosRole role.Role `json:"talosRole,omitempty"`
}

// Admin may do anything in both APIs.
var Admin = Holder{Name: constants.KubernetesAdminCertCommonName, Groups: []string{constants.KubernetesAdminCertOrganization}, TalosRole: role.Admin}

// UsesKubernetes is false of a holder that has only a Talos role.
func (h Holder) UsesKubernetes() bool { return len(h.Groups) > 0 || h.TalosRole == "" }

// TalosAdmin issues an os:admin client certificate.
func (a Authorities) TalosAdmin(notAfter time.Time) (KeyPair, error) {
	return a.Talos.issueClient("hatalos", []string{string(Admin.TalosRole)}, notAfter)
}

// KubernetesAdmin issues a system:masters client certificate.
func (a Authorities) KubernetesAdmin(notAfter time.Time) (KeyPair, error) {
	return a.Kubernetes.issueClient(Admin.Name, Admin.Groups, notAfter)
}

// Encoded returns the pair in machinery's form.
func (p KeyPair) Encoded() *talosx509.PEMEncodedCertificateAndKey {
	return &talosx509.PEMEncodedCertificateAndKey{Crt: []byte(p.Certificate), Key: []byte(p.Key)}
}

// Pool returns the certificate as a set of roots.
func (p KeyPair) Pool() (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(p.Certificate)) {
		return nil, errors.New("the authority's certificate is not PEM")
	}
	return pool, nil
}

// TLS returns the pair for use in a tls.Config.
func (p KeyPair) TLS() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

func (p KeyPair) issueClient(name string, organizations []string, notAfter time.Time) (KeyPair, error) {
	authority, err := talosx509.NewCertificateAuthorityFromCertificateAndKey(p.Encoded())
	if err != nil {
		return KeyPair{}, fmt.Errorf("reading the authority: %w", err)
	}
	issued, err := talosx509.NewKeyPair(authority,
		talosx509.CommonName(name),
		talosx509.Organization(organizations...),
		talosx509.NotBefore(time.Now().Add(-backdate)),
		talosx509.NotAfter(notAfter),
		talosx509.KeyUsage(x509.KeyUsageDigitalSignature),
		talosx509.ExtKeyUsage([]x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}),
	)
	if err != nil {
		return KeyPair{}, fmt.Errorf("issuing a client certificate: %w", err)
	}
	return KeyPair{Certificate: string(issued.CrtPEM), Key: string(issued.KeyPEM)}, nil
}
