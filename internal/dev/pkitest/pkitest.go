// Package pkitest makes authorities and server certificates for tests.
package pkitest

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"testing"
	"time"

	talosx509 "github.com/siderolabs/crypto/x509"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/internal/pki"
)

// Authorities returns the CAs of a new cluster.
func Authorities(t testing.TB) pki.Authorities {
	t.Helper()
	authority := func(organization string) pki.KeyPair {
		ca, err := talosx509.NewSelfSignedCertificateAuthority(talosx509.Organization(organization), talosx509.ECDSA(true),
			talosx509.NotBefore(time.Now().Add(-24*time.Hour)), talosx509.NotAfter(time.Now().Add(24*time.Hour)))
		require.NoError(t, err)
		return pki.KeyPair{Certificate: string(ca.CrtPEM), Key: string(ca.KeyPEM)}
	}
	return pki.Authorities{Talos: authority("talos"), Kubernetes: authority("kubernetes")}
}

// Server returns the settings of a server that has a certificate for the names, which may be
// addresses, and that requires a client of the same authority.
func Server(t testing.TB, authority pki.KeyPair, names []string, options ...talosx509.Option) *tls.Config {
	t.Helper()
	ca, err := talosx509.NewCertificateAuthorityFromCertificateAndKey(
		&talosx509.PEMEncodedCertificateAndKey{Crt: []byte(authority.Certificate), Key: []byte(authority.Key)})
	require.NoError(t, err)
	var addresses []net.IP
	var dnsNames []string
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			addresses = append(addresses, address)
		} else {
			dnsNames = append(dnsNames, name)
		}
	}
	pair, err := talosx509.NewKeyPair(ca, append([]talosx509.Option{
		talosx509.IPAddresses(addresses), talosx509.DNSNames(dnsNames), talosx509.NotBefore(time.Now().Add(-time.Hour)),
		talosx509.ExtKeyUsage([]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}),
	}, options...)...)
	require.NoError(t, err)
	clients, err := authority.Pool()
	require.NoError(t, err)
	return &tls.Config{Certificates: []tls.Certificate{*pair.Certificate}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
}
