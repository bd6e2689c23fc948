package plan

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const (
	day = 24 * time.Hour
	// expiryNotice is how early a certificate that only the user can renew is warned about.
	expiryNotice = 30 * day
)

// IngressTLSRequest is the tls block as the user wrote it.
type IngressTLSRequest struct {
	Validity                               string
	CACertificate, CAKey, Certificate, Key input.Value[string]
}

// IngressTLS says where an ingress's certificate comes from. With neither pair given, a new authority issues it.
type IngressTLS struct {
	Validity time.Duration
	// Authority is the user's. Beside a Server it has no key, and only tells clients what to trust.
	Authority OwnPair
	Server    OwnPair
}

// OwnPair is a certificate chain and a key of the user's, in PEM.
type OwnPair struct {
	Certificate, Key input.Value[string]
	// first is nil unless the chain is known.
	first *x509.Certificate
}

// Given reports whether the user wrote the pair.
func (p OwnPair) Given() bool { return input.Given(p.Certificate) }

func buildIngressTLS(problems *problem.List, req IngressTLSRequest) IngressTLS {
	ownServer := input.Given(req.Certificate) || input.Given(req.Key)
	tls := IngressTLS{
		Validity:  parseDuration(problems, "tls.validity", req.Validity, 365*day),
		Authority: parsePair(problems, "tls.caCertificate", "tls.caKey", req.CACertificate, req.CAKey, !ownServer),
		Server:    parsePair(problems, "tls.certificate", "tls.key", req.Certificate, req.Key, true),
	}
	const nothingIssued = "nothing is issued when tls.certificate is given; remove one of the two"
	if ownServer && input.Given(req.CAKey) {
		problems.Addf("tls.caKey", nothingIssued)
	}
	if ownServer && strings.TrimSpace(req.Validity) != "" {
		problems.Addf("tls.validity", nothingIssued)
	}
	if ca := tls.Authority.first; ca != nil && !ca.IsCA {
		problems.Addf("tls.caCertificate", "it is not an authority's; give a server's own certificate as tls.certificate")
	}
	return tls
}

func parsePair(problems *problem.List, certificatePath, keyPath string, certificate, key input.Value[string], needsKey bool) OwnPair {
	pair := OwnPair{Certificate: input.Derive(certificate, ""), Key: input.Value[string]{Unknown: key.Unknown, Secret: true}}
	switch {
	case input.Given(key) && !input.Given(certificate):
		problems.Addf(certificatePath, "%s requires it; give the certificate of that key", keyPath)
	case needsKey && input.Given(certificate) && !input.Given(key):
		problems.Addf(keyPath, "%s requires it; give that certificate's private key", certificatePath)
	}
	if certificate.V != "" {
		if chain, err := pki.ParseChain(certificate.V); err != nil {
			problems.Addf(certificatePath, "%v", err)
		} else {
			pair.Certificate.V, pair.first = chain.PEM(), chain[0]
			checkExpiry(problems, certificatePath, chain[0])
		}
	}
	if key.V != "" {
		var err error
		if pair.Key.V, err = pki.ParseKey(key.V); err != nil {
			problems.Addf(keyPath, "%v", err)
		}
	}
	if pair.first != nil && pair.Key.V != "" {
		if _, err := (pki.KeyPair{Certificate: pair.Certificate.V, Key: pair.Key.V}).TLS(); err != nil {
			problems.Addf(keyPath, "it is not the key of the first certificate in %s; give that one's, and put its issuers after it", certificatePath)
		}
	}
	return pair
}

func checkExpiry(problems *problem.List, path string, certificate *x509.Certificate) {
	date := certificate.NotAfter.Format(time.DateOnly)
	if left := time.Until(certificate.NotAfter); left <= 0 {
		problems.Addf(path, "it expired on %s; give a new one", date)
	} else if left < expiryNotice {
		problems.Warnf(path, "it expires on %s, and only you can renew it", date)
	}
}

// CheckOwnCertificate refuses a certificate of the user's that lacks a host which clients are told to use. Under a DNS
// name it may leave out the addresses, since public authorities certify no private ones.
func (i *ControlPlaneIngress) CheckOwnCertificate(problems *problem.List) {
	server := i.TLS.Server
	if !server.Given() {
		return
	}
	hosts := slices.Clone(i.ExtraSANs)
	switch private, public := i.ControlPlaneAddresses(); {
	case input.Given(i.DNSName):
		hosts = append(hosts, i.DNSName)
	case i.Mode == IngressNodeAddresses:
		hosts = append(hosts, texts(slices.Concat(private, public)...)...)
	case i.Mode == IngressExternal:
		hosts = append(hosts, i.Balancer)
	case !i.Public:
		hosts = append(hosts, texts(i.VIP)...)
	case input.Given(i.FloatingIP):
		hosts = append(hosts, texts(i.FloatingIP)...)
	default:
		problems.Addf("tls.certificate", "it cannot hold a floating IP that is yet to be allocated; set dnsName, or floatingIp")
	}
	for _, host := range hosts {
		if server.first != nil && host.V != "" && !host.Unknown && server.first.VerifyHostname(host.V) != nil {
			problems.Addf("tls.certificate", "it is not valid for %s; give one that is, or remove it to have one issued", host)
		}
	}
}

// texts leaves out what was not given.
func texts[T interface {
	comparable
	fmt.Stringer
}](values ...input.Value[T]) (list input.List[string]) {
	for _, value := range values {
		if input.Given(value) {
			list = append(list, input.Derive(value, value.V.String()))
		}
	}
	return list
}
