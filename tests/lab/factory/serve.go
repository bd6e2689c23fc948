package factory

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"net/netip"
	"time"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// Host is the real factory's name, which the stand-in takes inside the lab.
const Host = "factory.talos.dev"

// Serve answers at https://factory.talos.dev in the operator's namespace until the process ends. It returns the
// certificate that clients must trust, in PEM.
func Serve(f *fabric.Fabric) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "hatalos lab"},
		DNSNames:              []string{Host},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 0, 7),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	address := netip.MustParseAddrPort("127.0.0.80:443")
	listener, err := f.Operator.Listen(address)
	if err != nil {
		return nil, err
	}
	f.DNS.Set(Host, address.Addr())
	server := &http.Server{
		Handler:           Handler(),
		ReadHeaderTimeout: time.Minute,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}},
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), nil
}
