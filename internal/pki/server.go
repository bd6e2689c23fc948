package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/netip"
	"time"
)

// authorityLife is long because a new authority must be installed in every browser by hand.
const authorityLife = 20 * 365 * 24 * time.Hour

// NewAuthority makes a self-signed authority for servers.
func NewAuthority(name string) (KeyPair, error) {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotAfter:              time.Now().Add(authorityLife),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true,
	}
	return sign(template, nil, nil)
}

// IssueServer issues a certificate for names and addresses. The authority's own chain follows it, up to the root.
func (p KeyPair) IssueServer(hosts []string, notAfter time.Time) (KeyPair, error) {
	authority, err := p.TLS()
	if err != nil {
		return KeyPair{}, fmt.Errorf("reading the authority: %w", err)
	}
	template := &x509.Certificate{
		// A common name holds only 64 characters, and clients read the names from elsewhere.
		Subject:               pkix.Name{Organization: []string{"hatalos"}},
		NotAfter:              notAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if address, err := netip.ParseAddr(host); err == nil {
			template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	issued, err := sign(template, authority.Leaf, authority.PrivateKey)
	if err != nil {
		return KeyPair{}, err
	}
	if err := issued.verifyUnder(authority.Leaf); err != nil {
		return KeyPair{}, fmt.Errorf("clients would refuse what this authority signs; use another, or only names that it permits: %w", err)
	}
	for _, der := range authority.Certificate {
		if link, err := x509.ParseCertificate(der); err == nil && !bytes.Equal(link.RawIssuer, link.RawSubject) {
			issued.Certificate += encodePEM(certificateBlock, der)
		}
	}
	return issued, nil
}

// verifyUnder finds what signing does not: an authority that is constrained to other names or uses.
func (p KeyPair) verifyUnder(authority *x509.Certificate) error {
	pair, err := p.TLS()
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AddCert(authority)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots})
	return err
}

// sign certifies a new key, by itself if there is no issuer. The key is P-256, since browsers take no Ed25519.
func sign(template, issuer *x509.Certificate, issuerKey crypto.PrivateKey) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	if issuer == nil {
		issuer, issuerKey = template, key
	}
	template.NotBefore = time.Now().Add(-backdate)
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		return KeyPair{}, fmt.Errorf("issuing a certificate: %w", err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return KeyPair{Certificate: encodePEM(certificateBlock, certificate), Key: encodePEM("PRIVATE KEY", keyDER)}, err
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
