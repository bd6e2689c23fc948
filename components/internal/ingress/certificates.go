package ingress

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// MaxCommonName is X.509's limit, in characters.
const MaxCommonName = 64

// KeyPair is a certificate and its secret key, in PEM.
type KeyPair struct{ Certificate, Key pulumi.StringOutput }

// NewAuthority makes an authority, once. Without a common name, it is named after the stack and the component.
func NewAuthority(scope providers.Scope, commonName string) (KeyPair, error) {
	name := []rune(cmp.Or(commonName, strings.Join([]string{scope.Ctx.Project(), scope.Ctx.Stack(), scope.Name}, " ")))
	args := steps.AuthorityKeysInputs{CommonName: string(name[:min(len(name), MaxCommonName)])}
	return issued(steps.NewAuthorityKeys(scope.Ctx, scope.Child("authority"), args, scope.Options()...))
}

// obtainCertificate returns the authority that clients must trust, and the pair that the controller serves.
func obtainCertificate(scope providers.Scope, tls plan.IngressTLS, hosts pulumi.StringArrayOutput) (authority, server KeyPair, err error) {
	authority = ownKeyPair(tls.Authority)
	if tls.Server.Given() {
		return authority, ownKeyPair(tls.Server), nil
	}
	if !tls.Authority.Given() {
		if authority, err = NewAuthority(scope, ""); err != nil {
			return authority, server, err
		}
	}
	server, err = issued(steps.NewServerCertificate(scope.Ctx, scope.Child("certificate"), steps.ServerCertificateArgs{
		Authority: steps.KeyPairArgs{Certificate: authority.Certificate, Key: authority.Key}, Hosts: hosts, Validity: desired.Duration(tls.Validity),
	}, scope.Options()...))
	return authority, server, err
}

func issued(state *steps.IssuedPairState, err error) (KeyPair, error) {
	if err != nil {
		return KeyPair{}, err
	}
	return KeyPair{Certificate: state.Certificate, Key: providers.Secret(pulumix.MustConvertTyped[string](state.Key))}, nil
}

func ownKeyPair(pair plan.OwnPair) KeyPair {
	return KeyPair{Certificate: providers.StringOutput(pair.Certificate), Key: providers.StringOutput(pair.Key)}
}
