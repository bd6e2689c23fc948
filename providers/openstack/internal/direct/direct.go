// Package direct calls OpenStack with a token of Pulumi's provider, for what that provider has no means.
package direct

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	keystone "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

const (
	// AskTimeout keeps a preview quick where a service's public address cannot be reached.
	AskTimeout = 5 * time.Second
	// callTimeout allows for a busy Octavia, which answers only once it has made the ports.
	callTimeout = 2 * time.Minute
	maxBackoffs = 8
)

// Login is the provider's session, borrowed. Its JSON is a stored format.
type Login struct {
	Token string `json:"token"`
	// CAFile holds the cloud's certificate authority. Without one, that of the environment or of clouds.yaml is used.
	CAFile string `json:"caFile,omitempty"`
}

// Client is an open login.
type Client struct{ provider *gophercloud.ProviderClient }

// Open calls nothing yet.
func (l Login) Open() (Client, error) {
	transport, err := operatorsTransport(cmp.Or(l.CAFile, os.Getenv("OS_CACERT")))
	return Client{&gophercloud.ProviderClient{
		TokenID: l.Token, HTTPClient: http.Client{Transport: transport, Timeout: callTimeout},
		MaxBackoffRetries: maxBackoffs, RetryBackoffFunc: backOff,
	}}, err
}

// At returns the client of a service, whose URL ends in the API's version.
func (c Client) At(url string) *gophercloud.ServiceClient {
	return &gophercloud.ServiceClient{ProviderClient: c.provider, Endpoint: gophercloud.NormalizeURL(url)}
}

// Renew replaces the token by one for the credentials in clouds.yaml or the environment.
func (c Client) Renew(ctx context.Context) error {
	auth, _, _, err := clouds.Parse()
	if err != nil {
		if auth, err = keystone.AuthOptionsFromEnv(); err != nil {
			return err
		}
	}
	fresh, err := keystone.NewClient(auth.IdentityEndpoint)
	if err != nil {
		return err
	}
	fresh.HTTPClient = c.provider.HTTPClient
	err = keystone.Authenticate(ctx, fresh, auth)
	c.provider.SetToken(fresh.Token())
	return err
}

// IsRestricted reports whether Keystone says that the login may make no application credential.
func (l Login) IsRestricted(ctx context.Context, keystoneURL string) bool {
	ctx, cancel := context.WithTimeout(ctx, AskTimeout)
	defer cancel()
	client, err := l.Open()
	if err != nil || l.Token == "" {
		return false
	}
	var token struct {
		Credential struct{ Restricted bool } `json:"application_credential"`
	}
	url := strings.TrimSuffix(strings.TrimRight(keystoneURL, "/"), "/v3") + "/v3"
	return tokens.Get(ctx, client.At(url), l.Token).ExtractInto(&token) == nil && token.Credential.Restricted
}

// backOff waits after a 429, and longer each time.
func backOff(ctx context.Context, _ *gophercloud.ErrUnexpectedResponseCode, _ error, attempt uint) error {
	return poll.Pause(ctx, time.Duration(attempt)*time.Second)
}

func operatorsTransport(caFile string) (*http.Transport, error) {
	if caFile != "" {
		ca, err := os.ReadFile(caFile)
		return TransportTrusting(string(ca)), err
	}
	transport := TransportTrusting("")
	if _, _, settings, err := clouds.Parse(); err == nil { // Not everyone has a clouds.yaml.
		transport.TLSClientConfig = settings
	}
	return transport, nil
}

// TransportTrusting takes a certificate authority in PEM, or none for the public ones.
func TransportTrusting(ca string) *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if ca != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(ca))
	}
	return transport
}
