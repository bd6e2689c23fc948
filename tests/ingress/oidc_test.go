package ingress_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/big"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

var encode = base64.RawURLEncoding.EncodeToString

// logIn plays an issuer behind the ingress. kube-apiserver must find it by name, be let through, and trust it.
func (d *deployment) logIn(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	issuer, routes := d.outputs.Issuer, d.serve(t, "cp-3", 443)
	for path, document := range map[string]string{
		"/dex/.well-known/openid-configuration": fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, issuer, issuer+"/keys"),
		"/dex/keys": fmt.Sprintf(`{"keys": [{"kty": "RSA", "alg": "RS256", "n": %q, "e": %q}]}`,
			encode(key.N.Bytes()), encode(big.NewInt(int64(key.E)).Bytes())),
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, document)
		})
	}
	d.announce(t, "cp-3", firstVIP)
	d.lab.Fabric.DNS.Set(dnsName, firstVIP)

	claims := fmt.Appendf(nil, `{"iss": %q, "aud": "kubernetes", "sub": "admin", "exp": %d}`, issuer, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])
	require.NoError(t, err)
	d.clients.MustKubectl(t, "config", "set-credentials", "oidc", "--token", signed+"."+encode(signature))

	var user string
	lab.Eventually(t, patience, "kube-apiserver to find the issuer", func() (err error) {
		user, err = d.clients.Kubectl("--user=oidc", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
		return err
	})
	assert.Equal(t, "https://"+dnsName+"/dex#admin", user)
}
