package endpoint

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Served is an endpoint with its members.
type Served struct {
	Reserved
	// AddressURL is the Kubernetes API at the platform's external address. ExternalURL prefers the user's name.
	AddressURL, ExternalURL pulumi.StringOutput
	// SpareURLs are the other ways in, where the endpoint has no one address.
	SpareURLs pulumi.StringArray
	// MemberURLs holds each control plane's own, by name, where people call those.
	MemberURLs                   pulumi.StringMap
	TalosInternal, TalosExternal pulumi.StringArray
	// Resources must exist before the members can be reached.
	Resources []pulumi.Resource
}

// Serve puts the members behind the endpoint.
func (r Reserved) Serve(members []providers.Member) (s Served, err error) {
	s = Served{Reserved: r, AddressURL: r.URL(r.Addresses.External)}
	s.TalosInternal, s.TalosExternal = r.talosHosts(members)

	if r.Addresses.AtMembers {
		s.MemberURLs = pulumi.StringMap{}
		for _, member := range members {
			url := r.URL(publicAddressOf(member, r.Spec.Access.Kubernetes))
			s.MemberURLs[r.scope.Label+"-"+member.Key], s.SpareURLs = url, append(s.SpareURLs, url)
		}
		s.AddressURL, s.SpareURLs = s.SpareURLs[0].ToStringOutput(), s.SpareURLs[1:]
	} else {
		for _, host := range r.Addresses.MoreInternal {
			s.SpareURLs = append(s.SpareURLs, r.URL(host))
		}
	}
	if s.ExternalURL = s.AddressURL; r.HasOwnName() {
		s.ExternalURL = r.URL(providers.StringOutput(r.Spec.DNSName))
	}

	s.Resources, err = r.backend.Serve(members)
	return s, err
}

func (r Reserved) talosHosts(members []providers.Member) (internal, external pulumi.StringArray) {
	switch a := r.Addresses; {
	case r.Spec.BootstrapVia == plan.Direct:
	case a.TalosInternal != nil:
		return pulumi.StringArray{a.TalosInternal}, pulumi.StringArray{a.TalosExternal}
	default:
		return pulumi.StringArray{a.Internal}, pulumi.StringArray{a.External}
	}
	for _, member := range members {
		var outside pulumi.StringInput = member.Address
		if member.PublicAddress != nil && r.Spec.Public {
			outside = publicAddressOf(member, r.Spec.Access.Talos)
		}
		internal, external = append(internal, member.Address), append(external, outside)
	}
	return internal, external
}

// publicAddressOf returns a member's IPv4 address, unless the allow-list says that all its callers come by IPv6.
func publicAddressOf(member providers.Member, allowed input.List[netip.Prefix]) pulumi.StringInput {
	if member.PublicIPv6Address != nil && plan.OnlyIPv6(allowed) {
		return member.PublicIPv6Address
	}
	return member.PublicAddress
}

// Publish finishes the endpoint after the given resources, records its outputs, and returns all that it needs to work.
func (s Served) Publish(after ...pulumi.Resource) ([]pulumi.Resource, error) {
	published, err := s.backend.Publish(after)
	if err != nil {
		return nil, err
	}
	return published, s.scope.Ctx.RegisterResourceOutputs(s.scope.Parent, pulumi.Map{
		"endpoints": pulumi.Map{
			"kubernetes": pulumi.Map{"internal": s.InternalURL, "external": s.ExternalURL},
			"talos":      pulumi.Map{"internal": s.TalosInternal, "external": s.TalosExternal},
		},
		"certSans": s.CertSANs, "configPatch": s.ConfigPatch, "workerConfigPatch": s.WorkerConfigPatch,
	})
}
