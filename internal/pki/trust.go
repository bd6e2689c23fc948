package pki

import (
	"crypto/x509"
	"errors"
)

// Trust is the authorities that may have certified the servers of one API. There is one, except during a rotation.
type Trust []KeyPair

// IssuerOf verifies a server's chain, and for a name unless that is empty. It returns the authority behind the chain,
// which is one whose clients the server accepts.
func (t Trust) IssuerOf(chain []*x509.Certificate, name string) (issuer KeyPair, err error) {
	options := x509.VerifyOptions{DNSName: name, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	for _, issuer = range t {
		if options.Roots, err = issuer.Pool(); err != nil {
			break
		}
		if _, err = chain[0].Verify(options); !errors.As(err, &x509.UnknownAuthorityError{}) {
			break
		}
	}
	return issuer, err
}

// Replaced are the authorities that a rotation is taking out of use, oldest first.
type Replaced struct{ Talos, Kubernetes []KeyPair }
