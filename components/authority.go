package components

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// maxCommonName is X.509's limit, in characters.
const maxCommonName = 64

// CertificateAuthorityArgs are the inputs of an authority.
type CertificateAuthorityArgs struct {
	// CommonName is the name that trust stores show. It defaults to the stack's and the resource's names.
	// It is read once, when the authority is made.
	CommonName string `pulumi:"commonName"`
}

// CertificateAuthority is an authority for a ControlPlaneIngress that exists before the cluster does, so that the
// cluster's config can trust it. It lasts twenty years, and never changes.
type CertificateAuthority struct {
	pulumi.ResourceState

	// Certificate is what clients trust, in PEM.
	Certificate pulumi.StringOutput `pulumi:"certificate"`
	// Key signs certificates, and is in PEM.
	Key pulumi.StringOutput `pulumi:"key" schema:"secret"`
}

// NewCertificateAuthority registers an authority.
func NewCertificateAuthority(ctx *pulumi.Context, name string, args *CertificateAuthorityArgs, opts ...pulumi.ResourceOption) (*CertificateAuthority, error) {
	component := &CertificateAuthority{}
	in, err := begin(ctx, CertificateAuthorityToken, name, component, opts)
	if err != nil {
		return nil, err
	}
	if plugin.Oversized(&in.List, args) {
		return nil, conclude(in)
	}
	commonName := strings.TrimSpace(orZero(args).CommonName)
	if utf8.RuneCountInString(commonName) > maxCommonName {
		in.Addf("commonName", "it is over %d characters; shorten it", maxCommonName)
	}
	if err := conclude(in); err != nil {
		return nil, err
	}
	if err := plugin.AdviseIfMissing(ctx, component); err != nil {
		return nil, err
	}
	pair, err := newAuthority(providers.Scope{Ctx: ctx, Parent: component, Name: name}, commonName)
	if err != nil {
		return nil, err
	}
	component.Certificate, component.Key = pair.certificate, pair.key
	return component, finish(ctx, component)
}

// keyPair is a certificate and its secret key, in PEM.
type keyPair struct{ certificate, key pulumi.StringOutput }

func newAuthority(scope providers.Scope, commonName string) (keyPair, error) {
	name := []rune(cmp.Or(commonName, strings.Join([]string{scope.Ctx.Project(), scope.Ctx.Stack(), scope.Name}, " ")))
	inputs := steps.AuthorityKeysInputs{CommonName: string(name[:min(len(name), maxCommonName)])}
	return newKeyPair(scope, steps.AuthorityKeys.Token, "authority", properties(inputs, nil))
}

func newKeyPair(scope providers.Scope, token, name string, inputs pulumi.Map) (keyPair, error) {
	var issued struct {
		pulumi.CustomResourceState
		Certificate pulumi.StringOutput `pulumi:"certificate"`
		Key         pulumi.StringOutput `pulumi:"key"`
	}
	if err := scope.Ctx.RegisterResource(token, scope.Child(name), inputs, &issued, scope.Options(plugin.StepOptions()...)...); err != nil {
		return keyPair{}, err
	}
	return keyPair{certificate: issued.Certificate, key: secretString(typed[string](issued.Key))}, nil
}
