package kubelet

import (
	"context"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/kube"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/pki"
)

// PKIDir is the folder of the kubelet's certificate.
func PKIDir(h *host.Host) string { return h.Disk.Path(host.EphemeralPartition, "kubelet-pki") }

func identityPath(h *host.Host) string { return filepath.Join(PKIDir(h), "kubelet-client-current.pem") }

func (k *kubelet) user() string { return "system:node:" + k.nodeName() }

// obtainIdentity returns the stored client certificate, or else asks Kubernetes for one with the bootstrap token.
func (k *kubelet) obtainIdentity(ctx context.Context) (identity pki.Pair, ok bool) {
	if identity, ok = k.storedIdentity(); ok {
		return identity, true
	}
	joining, cancel := context.WithCancel(ctx)
	defer cancel()
	client := k.Join.Connect(joining)

	var csr certificatesv1.CertificateSigningRequest
	ok = host.Retry(ctx, k.log, "Failed while requesting a signed certificate from the control plane", func() (err error) {
		csr = certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
			Spec: certificatesv1.CertificateSigningRequestSpec{
				SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
				Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
			},
		}
		csr.Spec.Request, identity.Key, err = pki.Leaf{CommonName: k.user(), Organization: []string{"system:nodes"}}.Request()
		if err != nil {
			return err
		}
		return client.Create(ctx, kube.CSRPath, &csr)
	}) && host.Retry(ctx, k.log, "Waiting for the client certificate", func() error {
		if err := client.Get(ctx, kube.CSRPath+"/"+csr.Name, &csr); err != nil {
			return err
		}
		if identity.Crt = csr.Status.Certificate; len(identity.Crt) == 0 {
			return errors.New("it is not signed yet")
		}
		return host.WriteFile(identityPath(k.host), identity.PEM())
	})
	return identity, ok
}

// storedIdentity rejects a certificate for another name or from another cluster, as Talos does.
func (k *kubelet) storedIdentity() (pki.Pair, bool) {
	stored, err := os.ReadFile(identityPath(k.host))
	if err != nil {
		return pki.Pair{}, false
	}
	identity := pki.Pair{Crt: stored, Key: stored}
	certificate, err := identity.TLS()
	if err != nil || certificate.Leaf.Subject.CommonName != k.user() {
		return pki.Pair{}, false
	}
	_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: pki.Pool(k.Join.CAs), KeyUsages: pki.Client})
	return identity, err == nil
}
