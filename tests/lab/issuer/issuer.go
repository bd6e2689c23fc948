// Package issuer plays an OpenID Connect provider.
package issuer

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/big"
	"net/http"
	"net/url"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
)

var encode = base64.RawURLEncoding.EncodeToString

// Serve adds the routes of the issuer at a URL. It returns a token of the subject admin, for the audience kubernetes.
func Serve(t lab.T, routes *http.ServeMux, issuer string) (token string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	at, err := url.Parse(issuer)
	require.NoError(t, err)
	for path, document := range map[string]string{
		"/.well-known/openid-configuration": fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, issuer, issuer+"/keys"),
		"/keys": fmt.Sprintf(`{"keys": [{"kty": "RSA", "alg": "RS256", "n": %q, "e": %q}]}`,
			encode(key.N.Bytes()), encode(big.NewInt(int64(key.E)).Bytes())),
	} {
		routes.HandleFunc(at.Path+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, document)
		})
	}

	claims := fmt.Appendf(nil, `{"iss": %q, "aud": "kubernetes", "sub": "admin", "groups": ["platform"], "exp": %d}`, issuer, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:])
	require.NoError(t, err)
	return signed + "." + encode(signature)
}
