package steps

import (
	"context"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// AuthorityKeys never changes, since clients have been told to trust it.
var AuthorityKeys = plugin.Resource[AuthorityKeysInputs, IssuedPair]{
	Token:    "hatalos:index:AuthorityKeys",
	Outdated: func(*plugin.Change[AuthorityKeysInputs, IssuedPair], bool) bool { return false },
	Apply: func(_ context.Context, change *plugin.Change[AuthorityKeysInputs, IssuedPair]) (IssuedPair, error) {
		if change.Preview || change.State.Certificate != nil {
			return change.State, nil
		}
		return issuedPair(pki.NewAuthority(change.New.CommonName))
	},
}

// AuthorityKeysInputs make the certificate and the key of an authority, once.
type AuthorityKeysInputs struct {
	// CommonName is the name that trust stores show.
	CommonName string `json:"commonName"`
}

// ServerCertificate is issued anew when an input changes, and in the last third of its life.
var ServerCertificate = plugin.Resource[ServerCertificateInputs, IssuedPair]{
	Token: "hatalos:index:ServerCertificate",
	Outdated: func(change *serverCertificateChange, differs bool) bool {
		return differs || inLastThird(change.State.NotAfter, change.New.Validity)
	},
	Apply: func(_ context.Context, change *serverCertificateChange) (IssuedPair, error) {
		if change.Preview {
			return IssuedPair{}, nil
		}
		next := change.New
		return issuedPair(next.Authority.IssueServer(next.Hosts, time.Now().Add(time.Duration(next.Validity))))
	},
}

type serverCertificateChange = plugin.Change[ServerCertificateInputs, IssuedPair]

// ServerCertificateInputs issue a server's certificate, and renew it before it expires.
type ServerCertificateInputs struct {
	// Authority signs the certificate.
	Authority pki.KeyPair `json:"authority" schema:"secret"`
	// Hosts are the names and addresses that the certificate holds.
	Hosts []string `json:"hosts"`
	// Validity is how long the certificate lasts.
	Validity desired.Duration `json:"validity"`
}

// IssuedPair is a certificate and its key. Each field is nil in a preview that would issue them.
type IssuedPair struct {
	// Certificate is in PEM.
	Certificate *string `json:"certificate"`
	// Key is in PEM.
	Key *string `json:"key" schema:"secret"`
	// NotAfter is when the certificate expires.
	NotAfter *time.Time `json:"notAfter"`
}

func issuedPair(pair pki.KeyPair, err error) (IssuedPair, error) {
	if err != nil {
		return IssuedPair{}, err
	}
	parsed, err := pair.TLS()
	if err != nil {
		return IssuedPair{}, err
	}
	return IssuedPair{Certificate: &pair.Certificate, Key: &pair.Key, NotAfter: &parsed.Leaf.NotAfter}, nil
}

// ServerCertificateArgs mirror [ServerCertificateInputs].
type ServerCertificateArgs struct {
	Authority KeyPairArgs             `json:"authority"`
	Hosts     pulumi.StringArrayInput `json:"hosts"`
	Validity  desired.Duration        `json:"validity"`
}

// KeyPairArgs mirror [pki.KeyPair].
type KeyPairArgs struct {
	Certificate pulumi.StringInput `json:"certificate"`
	Key         pulumi.StringInput `json:"key"`
}

// IssuedPairState mirrors [IssuedPair].
type IssuedPairState struct {
	pulumi.CustomResourceState
	Certificate pulumi.StringOutput `pulumi:"certificate"`
	Key         pulumi.StringOutput `pulumi:"key"`
}

// NewAuthorityKeys registers the step.
func NewAuthorityKeys(ctx *pulumi.Context, name string, args AuthorityKeysInputs, opts ...pulumi.ResourceOption) (*IssuedPairState, error) {
	state := &IssuedPairState{}
	return state, register(ctx, AuthorityKeys.Token, name, args, state, opts)
}

// NewServerCertificate registers the step.
func NewServerCertificate(ctx *pulumi.Context, name string, args ServerCertificateArgs, opts ...pulumi.ResourceOption) (*IssuedPairState, error) {
	state := &IssuedPairState{}
	return state, register(ctx, ServerCertificate.Token, name, args, state, opts)
}
