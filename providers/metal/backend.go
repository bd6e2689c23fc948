package metal

import (
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Name is the platform's.
const Name = "metal"

type backend struct{ args Args }

// Inspect returns the backend.
func Inspect(_ *providers.Inputs, args *Args) providers.Backend { return backend{*args} }

func (backend) Describe() plan.Platform {
	return plan.Platform{Name: Name, Kinds: []plan.Kind{plan.VIP, plan.DNS}, ListNodes: listNodes}
}

func (b backend) CheckCluster(in *providers.Inputs, cluster *plan.Cluster) providers.Blueprint {
	checkEndpoint(in, cluster.Endpoint)
	if cluster.Addons.Ingress.Restricted {
		in.Addf("addons.ingressCidrs", "nothing would enforce it on metal; remove it, and filter in your own firewall")
	}
	blueprint := providers.Blueprint{
		Disposal:        desired.KeepData,
		DiscardsSecrets: b.args.DiscardSecretsOnDestroy,
		NewSite:         func(providers.Scope, providers.Schematics) (providers.Site, error) { return site{}, nil },
	}
	if b.args.ResetOnRemoval {
		blueprint.Disposal = desired.Reset
	}
	return blueprint
}

func (b backend) CheckEndpoint(in *providers.Inputs, endpoint plan.Endpoint, _ []providers.Member) providers.Network {
	checkEndpoint(in, endpoint)
	in.RefuseForEndpoint(map[string]bool{"metal.resetOnRemoval": b.args.ResetOnRemoval, "metal.discardSecretsOnDestroy": b.args.DiscardSecretsOnDestroy})
	return site{}
}

func checkEndpoint(in *providers.Inputs, endpoint plan.Endpoint) {
	if endpoint.Kind.Shared && !input.Given(endpoint.VIP) && !in.Has("endpoint.vip") && !in.Has("endpoint.kind") {
		in.Addf("endpoint.vip", "it is required; give a free address on the control planes' network, or use kind dns with a dnsName")
	}
	if endpoint.Public {
		in.Addf("endpoint.public", "metal has no public addresses to give; remove it, and list an address that you forward under endpoint.extraSans")
	}
	if len(endpoint.Access.Kubernetes)+len(endpoint.Access.Talos) > 0 {
		in.Addf("access", "metal has no firewall to enforce it; remove it, and filter on your network or with NetworkRuleConfig patches")
	}
}
