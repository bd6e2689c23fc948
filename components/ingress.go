package components

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// ControlPlaneIngress serves admin UIs and login pages from a cluster's control planes, apart from workload ingress,
// at an address that outlives any one node. A cluster can have one.
type ControlPlaneIngress struct {
	pulumi.ResourceState

	// URL is for links and login redirects, and has no slash at its end. With dnsName it is the same in every mode.
	// In mode nodeAddresses without one it is empty.
	URL pulumi.StringOutput `pulumi:"url"`
	// Addresses are what dnsName must point at. They are public ones where there are any.
	Addresses pulumi.StringArrayOutput `pulumi:"addresses"`
	// ControlPlaneAddresses are those on the node network: the members for a balancer of your own.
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
	b := &ingressBuilder{component: &ControlPlaneIngress{}}
	in, err := begin(ctx, ControlPlaneIngressToken, name, b.component, opts)
	if err != nil {
		return nil, err
	}
	if !plugin.Oversized(&in.List, args) {
		b.check(in, orZero(args))
	}
	if err := conclude(in); err != nil {
		return nil, err
	}

	b.scope = providers.Scope{Ctx: ctx, Parent: b.component, Name: name, Label: b.plan.Label(), Tags: b.plan.Cluster.Tags, After: in.Sources}
	for _, step := range []func() error{
		b.openPerimeter,
		b.obtainCertificate,
		b.prepareNamespace,
		b.announceVIP,
		b.installController,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return b.component, finish(ctx, b.component)
}

// ingressBuilder carries what each step of an ingress's construction leaves for the later ones.
type ingressBuilder struct {
	component        *ControlPlaneIngress
	scope            providers.Scope
	plan             *plan.ControlPlaneIngress
	traefik, metalLB chart.Overrides
	// perimeter is nil in a preview that knows nothing of the cluster.
	perimeter providers.Perimeter

	// host is that of the URL, or without one a node's address.
	host      pulumi.StringOutput
	server    keyPair
	installer *installer
	// done is what the next step must wait for.
	done []pulumi.Resource
}

func (b *ingressBuilder) check(in *providers.Inputs, args ControlPlaneIngressArgs) {
	tls := orZero(args.TLS)
	b.plan = plan.BuildIngress(&in.List, plan.IngressRequest{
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
	})
	b.traefik, b.metalLB = args.Traefik.overrides(in, "traefik"), args.MetalLB.overrides(in, "metallb")
	if args.MetalLB != nil && b.plan.MetalLBNamespace != "" {
		in.Addf("metallb", "no chart is installed when metallbNamespace is given; remove one of the two")
	}
	if b.perimeter = perimeters[b.plan.Cluster.Platform]; b.perimeter != nil {
		b.perimeter.CheckIngress(in, b.plan)
	} else if !input.Given(b.plan.VIP) {
		b.plan.VIP.Unknown = true
	}
	b.plan.CheckOwnCertificate(&in.List)
}

// openPerimeter also settles every address, so that the certificate is right from the start.
func (b *ingressBuilder) openPerimeter() error {
	var passage providers.Passage
	if b.perimeter != nil {
		var err error
		if passage, err = b.perimeter.OpenIngress(b.scope, b.plan); err != nil {
			return err
		}
	}
	b.done = passage.Resources

	private, public := b.plan.ControlPlaneAddresses()
	members := providers.StringArray(private)
	// Clients are sent to the front addresses, and may also use those behind them.
	var front, behind pulumi.StringArray
	switch {
	case b.plan.Mode == plan.IngressVIP && passage.PublicAddress != nil:
		front, behind = pulumi.StringArray{passage.PublicAddress}, pulumi.StringArray{providers.StringOutput(b.plan.VIP)}
	case b.plan.Mode == plan.IngressVIP:
		front = pulumi.StringArray{providers.StringOutput(b.plan.VIP)}
	case b.plan.Mode == plan.IngressExternal:
		front, behind = pulumi.StringArray{providers.StringOutput(b.plan.Balancer)}, slices.Concat(members, providers.StringArray(public))
	case len(public) > 0:
		front, behind = providers.StringArray(public), members
	default:
		front = members
	}

	name := providers.StringOutput(b.plan.DNSName)
	if b.host = name; !input.Given(b.plan.DNSName) {
		b.host = front[0].ToStringOutput()
	}
	urlHost := b.host
	if b.plan.Mode == plan.IngressNodeAddresses {
		urlHost = name // A URL never names one node.
	}
	c := b.component
	c.URL = urlHost.ApplyT(func(host string) string { return httpsURL(host, b.plan.Port) }).(pulumi.StringOutput)
	c.Addresses, c.ControlPlaneAddresses = distinctHosts(front), distinctHosts(members)
	c.CertSANs = distinctHosts(slices.Concat(pulumi.StringArray{name}, front, behind, providers.StringArray(b.plan.ExtraSANs)))
	return nil
}

func (b *ingressBuilder) obtainCertificate() (err error) {
	tls := b.plan.TLS
	authority := ownKeyPair(tls.Authority)
	if !tls.Authority.Given() && !tls.Server.Given() {
		if authority, err = newAuthority(b.scope, ""); err != nil {
			return err
		}
	}
	b.component.CACertificate = authority.certificate
	if tls.Server.Given() {
		b.server = ownKeyPair(tls.Server)
		return nil
	}
	b.server, err = newKeyPair(b.scope, steps.ServerCertificate.Token, "certificate",
		properties(steps.ServerCertificateInputs{Validity: desired.Duration(tls.Validity)}, pulumi.Map{
			"authority": pulumi.Map{"certificate": authority.certificate, "key": authority.key},
			"hosts":     b.component.CertSANs,
		}))
	return err
}

func ownKeyPair(pair plan.OwnPair) keyPair {
	return keyPair{certificate: providers.StringOutput(pair.Certificate), key: providers.StringOutput(pair.Key)}
}

func distinctHosts(hosts pulumi.StringArray) pulumi.StringArrayOutput {
	return hosts.ToStringArrayOutput().ApplyT(func(hosts []string) []string {
		return append([]string{}, distinct(hosts)...) // a nil list would read as unknown
	}).(pulumi.StringArrayOutput)
}

// httpsURL leaves the default port out, as browsers do: OIDC compares issuers and redirects letter by letter.
func httpsURL(host string, port int) string {
	if host == "" {
		return ""
	}
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, strconv.Itoa(port)), ":"+strconv.Itoa(plan.HTTPSPort))
}
