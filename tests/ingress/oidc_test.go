package ingress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/issuer"
)

// logIn plays an issuer behind the ingress. kube-apiserver must find it by name, be let through, and trust it.
func (d *deployment) logIn(t *testing.T) {
	token := issuer.Serve(t, d.serve(t, "cp-3", 443), d.outputs.Issuer)
	d.announce(t, "cp-3", firstVIP)
	d.lab.Fabric.DNS.Set(dnsName, firstVIP)

	d.clients.MustKubectl(t, "config", "set-credentials", "oidc", "--token", token)

	var user string
	lab.Eventually(t, patience, "kube-apiserver to find the issuer", func() (err error) {
		user, err = d.clients.Kubectl("--user=oidc", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
		return err
	})
	assert.Equal(t, "https://"+dnsName+"/dex#admin", user)
}
