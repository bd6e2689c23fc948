package components

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// endpointPair is an ApiEndpointPair under construction. A cluster boots and bootstraps its
// machines between the three stages; on its own, the pair runs through them at once.
type endpointPair struct {
	component *ApiEndpointPair
	scope     providers.Scope
	plan      plan.Endpoint
	endpoint  providers.Endpoint

	// config is what the nodes' configs say about the endpoint.
	config pulumix.Output[machineconfig.Endpoint]
	// addressURL is the external side at the platform's address; externalURL prefers the user's name.
	internalURL, addressURL, externalURL pulumi.StringOutput
	// talosExternal is known once the members are.
	talosExternal pulumi.StringArray
	// spareURLs and memberURLs are set by findSpares.
	spareURLs  pulumi.StringArray
	memberURLs pulumi.StringMap
}

func newChildEndpointPair(parent providers.Scope, network providers.Network, endpoint plan.Endpoint) (*endpointPair, error) {
	component, scope := &ApiEndpointPair{}, parent
	scope.Parent, scope.Name = component, parent.Child("endpoint")
	if err := parent.Ctx.RegisterComponentResource(ApiEndpointPairToken, scope.Name, component, pulumi.Parent(parent.Parent)); err != nil {
		return nil, err
	}
	return reserveEndpointPair(component, scope, network, endpoint, "")
}

// reserveEndpointPair reserves the addresses, and fills in the outputs that machines need to boot.
func reserveEndpointPair(component *ApiEndpointPair, scope providers.Scope, network providers.Network, e plan.Endpoint, vipLink string) (*endpointPair, error) {
	endpoint, err := network.NewEndpoint(scope, e)
	if err != nil {
		return nil, err
	}
	p := &endpointPair{component: component, scope: scope, plan: e, endpoint: endpoint}
	addresses := endpoint.Addresses()
	p.internalURL, p.addressURL = p.url(addresses.Internal), p.url(addresses.External)
	p.externalURL = p.addressURL

	hosts := pulumi.StringArray{addresses.Internal, addresses.External, orEmpty(addresses.TalosInternal), orEmpty(addresses.TalosExternal)}
	hosts = append(hosts, addresses.MoreInternal...)
	if p.hasOwnName() {
		name := providers.StringOutput(e.DNSName)
		hosts, p.externalURL = append(hosts, name), p.url(name)
	}
	component.CertSANs = append(hosts, providers.StringArray(e.ExtraSANs)...).ToStringArrayOutput().ApplyT(distinct).(pulumi.StringArrayOutput)

	p.config = pulumix.Apply3Err(p.internalURL, component.CertSANs, addresses.Internal,
		func(url string, sans []string, internal string) (config machineconfig.Endpoint, err error) {
			config = machineconfig.Endpoint{URL: url, SANs: sans}
			if e.Kind == plan.VIP {
				config.VIP, err = netip.ParseAddr(internal)
			}
			return config, err
		})
	component.ConfigPatch = pulumix.Cast[pulumi.StringOutput](pulumix.ApplyErr(p.config,
		func(config machineconfig.Endpoint) (string, error) { return config.ControlPlanePatch(vipLink) }))
	component.WorkerConfigPatch = pulumix.Cast[pulumi.StringOutput](pulumix.ApplyErr(p.config, machineconfig.Endpoint.WorkerPatch))
	return p, nil
}

// serve puts the members behind the endpoint, and returns what must exist before they can be reached.
func (p *endpointPair) serve(members []providers.Member) ([]pulumi.Resource, error) {
	p.findSpares(members)
	var talosInternal pulumi.StringArray
	if p.plan.BootstrapVia == plan.Direct {
		for _, member := range members {
			talosInternal = append(talosInternal, member.Address)
			if member.PublicAddress != nil && p.plan.Public {
				p.talosExternal = append(p.talosExternal, publicAddressOf(member, p.plan.Access.Talos))
			} else {
				p.talosExternal = append(p.talosExternal, member.Address)
			}
		}
	} else {
		addresses := p.endpoint.Addresses()
		talosInternal, p.talosExternal = pulumi.StringArray{addresses.Internal}, pulumi.StringArray{addresses.External}
		if addresses.TalosInternal != nil {
			talosInternal, p.talosExternal = pulumi.StringArray{addresses.TalosInternal}, pulumi.StringArray{addresses.TalosExternal}
		}
	}
	p.component.Endpoints = pulumix.Cast[EndpointsOutput](pulumix.Apply4(
		p.internalURL, p.externalURL, talosInternal.ToStringArrayOutput(), p.talosExternal.ToStringArrayOutput(),
		func(internal, external string, talosInternal, talosExternal []string) Endpoints {
			return Endpoints{
				Kubernetes: KubernetesEndpoint{Internal: internal, External: external},
				Talos:      TalosEndpoint{Internal: talosInternal, External: talosExternal},
			}
		}))
	return p.endpoint.Serve(members)
}

// publish finishes the endpoint after the given resources, and returns all that it needs to work.
func (p *endpointPair) publish(after []pulumi.Resource) ([]pulumi.Resource, error) {
	published, err := p.endpoint.Publish(after)
	if err != nil {
		return nil, err
	}
	return published, finish(p.scope.Ctx, p.component)
}

// hasOwnName reports whether the user has a name for an address that is not that name itself.
func (p *endpointPair) hasOwnName() bool {
	return input.Given(p.plan.DNSName) && p.plan.Kind != plan.DNS
}

func (p *endpointPair) url(host pulumi.StringOutput) pulumi.StringOutput {
	return host.ApplyT(func(host string) string {
		return "https://" + net.JoinHostPort(host, strconv.Itoa(p.plan.KubernetesPort))
	}).(pulumi.StringOutput)
}

func distinct(hosts []string) []string {
	var kept []string
	for _, host := range hosts {
		if host != "" && !slices.Contains(kept, host) {
			kept = append(kept, host)
		}
	}
	return kept
}
