package octavia_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/cloudconf"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/octavia"
)

func TestFindTurnsPagesBehindAProxy(t *testing.T) {
	mux := http.NewServeMux()
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	defer cloud.Close()
	var signedIn []byte
	mux.HandleFunc("POST /v3/auth/tokens", func(w http.ResponseWriter, r *http.Request) {
		signedIn, _ = io.ReadAll(r.Body)
		w.Header().Set("X-Subject-Token", "token")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token": {"catalog": [{"type": "load-balancer", "endpoints": [{"interface": "public", "region": "one", "url": %q}]}]}}`, cloud.URL)
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"versions": [{"id": "v2.0", "status": "SUPPORTED"}, {"id": "v2.27", "status": "CURRENT"}]}`)
	})
	mux.HandleFunc("GET /v2.0/lbaas/loadbalancers", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"": `{"loadbalancers": [{"id": "a", "name": "kube_service_other_ns_web"}],
				"loadbalancers_links": [{"rel": "next", "href": "http://behind.invalid/"}]}`,
			"a": `{"loadbalancers": [{"id": "b", "name": "kube_service_prod_ns_web"}]}`,
		}[r.URL.Query().Get("marker")])
	})

	for want, auth := range map[string]cloudconf.Auth{
		`"application_credential":{"id":"id","secret":"s"}`: {URL: cloud.URL + "/v3", CredentialID: "id", CredentialSecret: "s"},
		`"scope":{"project":{"id":"p"}}`:                    {URL: cloud.URL, Username: "u", Password: "s", UserDomain: "d", ProjectID: "p"},
	} {
		found, err := octavia.Query{Auth: auth, Regions: []string{"one", "without"}, ClusterID: "prod"}.Find(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"kube_service_prod_ns_web (b) in one"}, found)
		assert.Contains(t, string(signedIn), want)
	}
}
