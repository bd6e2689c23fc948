// Package pki issues the node's certificates. Keys are always ECDSA, which costs next to nothing to generate.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
)

// Year is the lifetime of most Kubernetes certificates.
const Year = 365 * 24 * time.Hour

// Extended key usages.
var (
	Server = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	Client = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	Peer   = slices.Concat(Server, Client)
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Crt, Key []byte }

// PEM joins the pair into one file, which can be replaced without the two ever disagreeing.
func (p Pair) PEM() []byte { return slices.Concat(p.Crt, p.Key) }

// TLS parses the pair.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Crt, p.Key) }

// Authority is a CA as a machine config holds it.
type Authority = talosx509.PEMEncodedCertificateAndKey

// Bundle joins the certificates of the issuing CA and the further accepted ones.
func Bundle(issuing *Authority, accepted []*talosx509.PEMEncodedCertificate) []byte {
	var bundle []byte
	if issuing != nil {
		bundle = slices.Clone(issuing.Crt)
	}
	for _, ca := range accepted {
		bundle = append(bundle, ca.Crt...)
	}
	return bundle
}

// Pool parses a bundle.
func Pool(bundle []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(bundle)
	return pool
}

// ClientTLS returns the settings of a client that trusts a bundle and presents an identity, if it has one.
func ClientTLS(bundle []byte, identity Pair) (*tls.Config, error) {
	config := &tls.Config{RootCAs: Pool(bundle), MinVersion: tls.VersionTLS12}
	if identity.Crt == nil {
		return config, nil
	}
	certificate, err := identity.TLS()
	config.Certificates = []tls.Certificate{certificate}
	return config, err
}

// Leaf describes a certificate to issue.
type Leaf struct {
	CommonName   string
	Organization []string
	// SANs mixes DNS names and addresses, as machine configs do.
	SANs     []string
	Usage    []x509.ExtKeyUsage
	Lifetime time.Duration
}

// Issue makes a key and has a CA certify it.
func (l Leaf) Issue(ca *Authority) (Pair, error) {
	request, key, err := l.Request()
	if err != nil {
		return Pair{}, err
	}
	parsed, err := ParseRequest(request)
	if err != nil {
		return Pair{}, err
	}
	crt, err := Sign(ca, parsed, l.Usage, l.Lifetime)
	return Pair{Crt: crt, Key: key}, err
}

// Request makes a key and a signing request for it, both in PEM.
func (l Leaf) Request() (request, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: l.CommonName, Organization: l.Organization}}
	for _, san := range slices.Compact(slices.Sorted(slices.Values(l.SANs))) {
		if address, err := netip.ParseAddr(san); err == nil {
			template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, san)
		}
	}
	if request, err = x509.CreateCertificateRequest(rand.Reader, template, private); err != nil {
		return nil, nil, err
	}
	if key, err = x509.MarshalECPrivateKey(private); err != nil {
		return nil, nil, err
	}
	return encode("CERTIFICATE REQUEST", request), encode("EC PRIVATE KEY", key), nil
}

// ParseRequest reads a signing request.
func ParseRequest(request []byte) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(request)
	if block == nil {
		return nil, errors.New("failed to decode CSR")
	}
	return x509.ParseCertificateRequest(block.Bytes)
}

// Sign certifies a request's key, subject and names.
func Sign(ca *Authority, request *x509.CertificateRequest, usage []x509.ExtKeyUsage, lifetime time.Duration) ([]byte, error) {
	if ca == nil {
		return nil, errors.New("the config holds no CA")
	}
	issuer, err := talosx509.NewCertificateAuthorityFromCertificateAndKey(ca)
	if err != nil {
		return nil, fmt.Errorf("reading the CA: %w", err)
	}
	now := time.Now()
	crt, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: request.Subject.CommonName, Organization: request.Subject.Organization},
		DNSNames:    request.DNSNames,
		IPAddresses: request.IPAddresses,
		NotBefore:   now.Add(-10 * time.Second),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: usage,
	}, issuer.Crt, request.PublicKey, issuer.Key)
	if err != nil {
		return nil, err
	}
	return encode("CERTIFICATE", crt), nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
