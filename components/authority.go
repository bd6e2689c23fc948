package components

import (
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/component"
	"github.com/hatalos/pulumi-hatalos/components/internal/ingress"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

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

	// Certificate is the authority's certificate in PEM, for clients to trust.
	Certificate pulumi.StringOutput `pulumi:"certificate"`
	// Key is the authority's private key in PEM.
	Key pulumi.StringOutput `pulumi:"key" schema:"secret"`
}

// NewCertificateAuthority registers an authority.
func NewCertificateAuthority(ctx *pulumi.Context, name string, args *CertificateAuthorityArgs, opts ...pulumi.ResourceOption) (*CertificateAuthority, error) {
	c := &CertificateAuthority{}
	in, err := component.Register(ctx, CertificateAuthorityToken, name, c, args, opts)
	if err != nil {
		return nil, err
	}
	commonName := strings.TrimSpace(orZero(args).CommonName)
	if utf8.RuneCountInString(commonName) > ingress.MaxCommonName {
		in.Addf("commonName", "it is over %d characters; shorten it", ingress.MaxCommonName)
	}
	if err := component.Refusal(in); err != nil {
		return nil, err
	}
	if err := plugin.AdviseIfMissing(ctx, c); err != nil {
		return nil, err
	}
	pair, err := ingress.NewAuthority(providers.Scope{Ctx: ctx, Parent: c, Name: name}, commonName)
	if err != nil {
		return nil, err
	}
	c.Certificate, c.Key = pair.Certificate, pair.Key
	return c, component.RegisterOutputs(ctx, c)
}
