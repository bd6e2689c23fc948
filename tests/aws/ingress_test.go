package aws_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/charts"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
)

// checkIngress needs one control plane with a public address. It leaves the ingress in place, for the destroy.
func (d *deployment) checkIngress(t *testing.T, l *lab.Lab) {
	const validity = 45 * time.Second
	charts.Serve(t, l)
	d.Set(t, "resources.ingress", `{type: hatalos:ControlPlaneIngress, properties: {cluster: "${cluster.handle}",
		mode: nodeAddresses, dnsName: admin.example.com, allowedCidrs: [198.51.100.7], tls: {validity: %s}}}`, validity)
	requireOnAWSOnly(t, d.Up(t, "--skip-preview"), apitype.OpCreate)
	node, first := d.Nodes[0], d.ingressCertificate(t)

	t.Run("answers its allow-list and no stranger", func(t *testing.T) {
		listener, err := d.cloud.Machine(t, node.MachineID).Namespace().Listen(netip.MustParseAddrPort(node.Address + ":443"))
		require.NoError(t, err)
		controller := &httptest.Server{Listener: listener, Config: &http.Server{}, EnableHTTP2: true}
		controller.StartTLS()
		defer controller.Close()
		requireAnswer(t, l.Fabric.Operator, node.PublicAddress+":443")
		requireDropped(t, d.cloud.Stranger(t, "203.0.113.51"), node.PublicAddress+":443")
		assert.NoError(t, first.VerifyHostname(node.PublicAddress))
	})

	t.Run("renews its certificate in the last third of its life", func(t *testing.T) {
		time.Sleep(time.Until(first.NotAfter.Add(-validity / 4)))
		changes := d.Up(t, "--skip-preview").Changes()
		assert.Contains(t, changes, stack.Step{Op: apitype.OpUpdate, Type: "kubernetes:helm.sh/v3:Release", Name: "ingress.traefik"},
			"the pods must restart to read it")
		renewed := d.ingressCertificate(t)
		assert.True(t, renewed.NotAfter.After(first.NotAfter))
		assert.Equal(t, first.AuthorityKeyId, renewed.AuthorityKeyId)
	})
}

func (d *deployment) ingressCertificate(t *testing.T) *x509.Certificate {
	block, _ := pem.Decode([]byte(d.clients.MustKubectl(t, "get", "secret", "-n", "control-plane-ingress", "control-plane-ingress-tls",
		"-o", `go-template={{index .data "tls.crt" | base64decode}}`)))
	require.NotNil(t, block)
	certificate, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	return certificate
}
