package pki

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newRoot(t testing.TB, edit func(*x509.Certificate)) KeyPair {
	root, err := sign(authorityTemplate("root", edit), nil, nil)
	require.NoError(t, err)
	return root
}

func authorityTemplate(name string, edit func(*x509.Certificate)) *x509.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour),
		KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true,
	}
	if edit != nil {
		edit(template)
	}
	return template
}

// verify acts as a client that trusts only the root.
func verify(t *testing.T, issued, root KeyPair, host string) error {
	chain, err := ParseChain(issued.Certificate)
	require.NoError(t, err)
	options := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool()}
	options.Roots, err = root.Pool()
	require.NoError(t, err)
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err = chain[0].Verify(options)
	return err
}

func TestAServerCertificateHoldsItsHostsAndNoOthers(t *testing.T) {
	authority, err := NewAuthority("prod")
	require.NoError(t, err)
	issued, err := authority.IssueServer([]string{"admin.example.com", "*.apps.example.com", "10.5.0.9", "fd00::9"}, time.Now().Add(time.Hour))
	require.NoError(t, err)
	for _, host := range []string{"admin.example.com", "a.apps.example.com", "10.5.0.9", "fd00::9"} {
		assert.NoError(t, verify(t, issued, authority, host))
	}
	assert.Error(t, verify(t, issued, authority, "10.5.0.11"))
}

func TestAnIntermediateAuthorityIsServedWithTheCertificate(t *testing.T) {
	root := newRoot(t, nil)
	signer, err := root.TLS()
	require.NoError(t, err)
	intermediate, err := sign(authorityTemplate("intermediate", nil), signer.Leaf, signer.PrivateKey)
	require.NoError(t, err)
	intermediate.Certificate += root.Certificate

	issued, err := intermediate.IssueServer([]string{"admin.example.com"}, time.Now().Add(time.Hour))
	require.NoError(t, err)
	assert.NoError(t, verify(t, issued, root, "admin.example.com"))
	assert.NotContains(t, issued.Certificate, root.Certificate)
}

func TestAnAuthorityForOtherNamesIssuesNothing(t *testing.T) {
	root := newRoot(t, func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"example.org"} })
	_, err := root.IssueServer([]string{"admin.example.com"}, time.Now().Add(time.Hour))
	assert.ErrorContains(t, err, "only names that it permits")
}

func TestPEMAsPeopleSaveIt(t *testing.T) {
	pair := newRoot(t, nil)
	both := pair.Key + pair.Certificate
	for name, text := range map[string]string{
		"one file":    both,
		"Windows":     "\ufeff" + strings.ReplaceAll(both, "\n", "\r\n"),
		"indented":    "    " + strings.ReplaceAll(both, "\n", "\n    "),
		"no last end": strings.TrimSpace(both),
		"with notes":  "Bag Attributes\n  friendlyName: root\n" + both,
	} {
		chain, err := ParseChain(text)
		require.NoError(t, err, name)
		key, err := ParseKey(text)
		require.NoError(t, err, name)
		assert.Equal(t, pair, KeyPair{Certificate: chain.PEM(), Key: key}, name)
	}
}

func TestPEMThatCannotServe(t *testing.T) {
	_, err := ParseChain("certs/ca.pem")
	assert.ErrorContains(t, err, "not its name")
	_, err = ParseChain(encodePEM(certificateBlock, []byte("damaged")))
	assert.ErrorContains(t, err, "export it again")
	_, err = ParseKey(encodePEM("ENCRYPTED PRIVATE KEY", []byte("locked")))
	assert.ErrorContains(t, err, "passphrase")
	_, err = ParseKey(strings.Repeat("a", MaxPEMBytes+1))
	assert.ErrorContains(t, err, "the limit is")
}

func FuzzAChainNeverCarriesAKey(f *testing.F) {
	pair := newRoot(f, nil)
	f.Add(pair.Certificate + pair.Key)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseKey(text) // It must not panic.
		if chain, err := ParseChain(text); err == nil {
			assert.NotContains(t, chain.PEM(), "PRIVATE KEY")
		}
	})
}
