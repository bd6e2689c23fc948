package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/components/internal/component"
	"github.com/hatalos/pulumi-hatalos/components/internal/ingress"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// ControlPlaneIngress serves admin UIs and login pages from a cluster's control planes, apart from workload ingress,
// at an address that outlives any one node. A cluster can have one.
type ControlPlaneIngress struct {
	pulumi.ResourceState

	// URL is the ingress's address for links and login redirects, with no slash at its end. With dnsName it is the same in
	// every mode. In mode nodeAddresses it is empty unless dnsName is set.
	URL pulumi.StringOutput `pulumi:"url"`
	// Addresses are the addresses that dnsName must point at. They are public ones where there are any.
	Addresses pulumi.StringArrayOutput `pulumi:"addresses"`
	// ControlPlaneAddresses are the control planes' addresses on the node network, to give to a balancer of your own.
	ControlPlaneAddresses pulumi.StringArrayOutput `pulumi:"controlPlaneAddresses"`
	// CertSANs are the names and addresses that clients may use, all of which an issued certificate holds.
	CertSANs pulumi.StringArrayOutput `pulumi:"certSans"`
	// CACertificate is the authority that clients must trust, in PEM. It is empty for a certificate that you gave without one.
	CACertificate pulumi.StringOutput `pulumi:"caCertificate"`
	// ClassName is the ingressClassName for your Ingresses. It resolves once the controller runs.
	ClassName pulumi.StringOutput `pulumi:"className"`
}

// NewControlPlaneIngress checks the inputs, and registers the ingress's resources.
func NewControlPlaneIngress(ctx *pulumi.Context, name string, args *ControlPlaneIngressArgs, opts ...pulumi.ResourceOption) (*ControlPlaneIngress, error) {
	c := &ControlPlaneIngress{}
	in, err := component.Register(ctx, ControlPlaneIngressToken, name, c, args, opts)
	if err != nil {
		return nil, err
	}
	spec := ingress.Check(in, orZero(args).request(in), ingressBackend)
	if err := component.Refusal(in); err != nil {
		return nil, err
	}

	in.Tags = spec.Plan.Cluster.Tags
	built, err := ingress.Build(component.Scope(in, name, spec.Plan.Label()), spec)
	if err != nil {
		return nil, err
	}
	c.URL, c.Addresses, c.ControlPlaneAddresses, c.CertSANs = built.URL, built.Front, built.Members, built.CertSANs
	c.CACertificate, c.ClassName = built.CACertificate, built.ClassName
	return c, component.RegisterOutputs(ctx, c)
}

func (args ControlPlaneIngressArgs) request(in *providers.Inputs) ingress.Request {
	tls := orZero(args.TLS)
	return ingress.Request{
		IngressRequest: plan.IngressRequest{
			Handle:           in.Text("cluster", args.Cluster),
			Mode:             string(args.Mode),
			Address:          in.String("address", args.Address),
			DNSName:          in.String("dnsName", args.DNSName),
			FloatingIP:       in.String("floatingIp", args.FloatingIP),
			ExtraSANs:        in.Strings("extraSans", args.ExtraSANs),
			AllowedCIDRs:     in.Strings("allowedCidrs", args.AllowedCIDRs),
			Public:           args.Public,
			Port:             args.Port,
			HostPort:         args.HostPort,
			ClassName:        args.ClassName,
			MetalLBNamespace: args.MetalLBNamespace,
			Timeout:          args.Timeout,
			TLS: plan.IngressTLSRequest{
				Validity:      tls.Validity,
				CACertificate: in.String("tls.caCertificate", tls.CACertificate),
				CAKey:         in.String("tls.caKey", tls.CAKey),
				Certificate:   in.String("tls.certificate", tls.Certificate),
				Key:           in.String("tls.key", tls.Key),
			},
		},
		Traefik:        args.Traefik.overrides(in, "traefik"),
		MetalLB:        args.MetalLB.overrides(in, "metallb"),
		ChangesMetalLB: args.MetalLB != nil,
	}
}
