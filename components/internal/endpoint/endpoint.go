// Package endpoint builds an ApiEndpointPair in three stages: Reserve, Serve and Publish. A cluster boots its machines
// before the second stage and bootstraps them before the third. On its own, the pair runs through them at once.
package endpoint

import (
	"net"
	"net/netip"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Token is the type of the component that holds an endpoint.
const Token = "hatalos:index:ApiEndpointPair"

// Reserved is an endpoint whose addresses are known, and that has no members yet. Machines can boot with it.
type Reserved struct {
	Spec      plan.Endpoint
	Addresses providers.Addresses
	// InternalURL is the Kubernetes API as nodes reach it.
	InternalURL pulumi.StringOutput
	CertSANs    pulumi.StringArrayOutput
	// Config is what the nodes' configs say about the endpoint. The patches say the same to machines of the user's own.
	Config                         pulumix.Output[machineconfig.Endpoint]
	ConfigPatch, WorkerConfigPatch pulumi.StringOutput

	scope   providers.Scope
	backend providers.Endpoint
}

// Reserve reserves the addresses, as children of the scope's component. The link, if any, carries a VIP in ConfigPatch.
func Reserve(scope providers.Scope, network providers.Network, spec plan.Endpoint, vipLink string) (Reserved, error) {
	backend, err := network.NewEndpoint(scope, spec)
	if err != nil {
		return Reserved{}, err
	}
	r := Reserved{Spec: spec, Addresses: backend.Addresses(), scope: scope, backend: backend}
	a := r.Addresses

	hosts := append(pulumi.StringArray{a.Internal, a.External, providers.OrEmpty(a.TalosInternal), providers.OrEmpty(a.TalosExternal)}, a.MoreInternal...)
	if r.HasOwnName() {
		hosts = append(hosts, providers.StringOutput(spec.DNSName))
	}
	r.InternalURL, r.CertSANs = r.URL(a.Internal), providers.Hosts(append(hosts, providers.StringArray(spec.ExtraSANs)...))

	r.Config = pulumix.Apply3Err(r.InternalURL, r.CertSANs, a.Internal, func(url string, sans []string, internal string) (config machineconfig.Endpoint, err error) {
		config = machineconfig.Endpoint{URL: url, SANs: sans}
		if spec.Kind.Shared {
			config.VIP, err = netip.ParseAddr(internal)
		}
		return config, err
	})
	r.ConfigPatch = pulumix.Cast[pulumi.StringOutput](pulumix.ApplyErr(r.Config,
		func(config machineconfig.Endpoint) (string, error) { return config.ControlPlanePatch(vipLink) }))
	r.WorkerConfigPatch = pulumix.Cast[pulumi.StringOutput](pulumix.ApplyErr(r.Config, machineconfig.Endpoint.WorkerPatch))
	return r, nil
}

// HasOwnName reports whether the user has a name for an address that is not that name itself.
func (r Reserved) HasOwnName() bool { return input.Given(r.Spec.DNSName) && !r.Spec.Kind.Named }

// URL returns that of the Kubernetes API at a host.
func (r Reserved) URL(host pulumi.StringInput) pulumi.StringOutput {
	return host.ToStringOutput().ApplyT(func(host string) string {
		return "https://" + net.JoinHostPort(host, strconv.Itoa(r.Spec.KubernetesPort))
	}).(pulumi.StringOutput)
}
