package ingress

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Addresses are where clients reach an ingress.
type Addresses struct {
	URL pulumi.StringOutput
	// Front are those that clients are sent to, and Members those of the control planes.
	Front, Members, CertSANs pulumi.StringArrayOutput
	// host is that of the URL, or without one a node's address.
	host pulumi.StringOutput
}

// addressesOf comes before the certificate, so that it is right from the start.
func addressesOf(i *plan.ControlPlaneIngress, opening providers.IngressOpening) Addresses {
	private, public := i.ControlPlaneAddresses()
	members := providers.StringArray(private)
	// Clients are sent to the front addresses, and may also use those behind them.
	var front, behind pulumi.StringArray
	switch {
	case i.Mode == plan.IngressVIP && opening.PublicAddress != nil:
		front, behind = pulumi.StringArray{opening.PublicAddress}, pulumi.StringArray{providers.StringOutput(i.VIP)}
	case i.Mode == plan.IngressVIP:
		front = pulumi.StringArray{providers.StringOutput(i.VIP)}
	case i.Mode == plan.IngressExternal:
		front, behind = pulumi.StringArray{providers.StringOutput(i.Balancer)}, slices.Concat(members, providers.StringArray(public))
	case len(public) > 0:
		front, behind = providers.StringArray(public), members
	default:
		front = members
	}

	name := providers.StringOutput(i.DNSName)
	host := name
	if !input.Given(i.DNSName) {
		host = front[0].ToStringOutput()
	}
	urlHost := host
	if i.Mode == plan.IngressNodeAddresses {
		urlHost = name // A URL never names one node.
	}
	return Addresses{
		URL:      urlHost.ApplyT(func(host string) string { return httpsURL(host, i.Port) }).(pulumi.StringOutput),
		Front:    providers.Hosts(front),
		Members:  providers.Hosts(members),
		CertSANs: providers.Hosts(slices.Concat(pulumi.StringArray{name}, front, behind, providers.StringArray(i.ExtraSANs))),
		host:     host,
	}
}

// httpsURL leaves the default port out, as browsers do: OIDC compares issuers and redirects letter by letter.
func httpsURL(host string, port int) string {
	if host == "" {
		return ""
	}
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, strconv.Itoa(port)), ":"+strconv.Itoa(plan.HTTPSPort))
}
