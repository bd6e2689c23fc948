// Package ingress checks and builds a ControlPlaneIngress.
package ingress

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/chart"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Request is an ingress as the program wrote it.
type Request struct {
	plan.IngressRequest
	Traefik, MetalLB chart.Overrides
	// ChangesMetalLB says that the program has a block for that chart.
	ChangesMetalLB bool
}

// Spec is an ingress's inputs, checked.
type Spec struct {
	Plan             *plan.ControlPlaneIngress
	traefik, metalLB chart.Overrides
	// backend is nil in a preview that knows nothing of the cluster.
	backend providers.IngressBackend
}

// Check adds every problem that can be found before anything exists. The function finds a platform by its name.
func Check(in *providers.Inputs, request Request, backendOf func(platform string) providers.IngressBackend) Spec {
	i := plan.BuildIngress(&in.List, request.IngressRequest)
	spec := Spec{Plan: i, traefik: request.Traefik, metalLB: request.MetalLB, backend: backendOf(i.Cluster.Platform)}
	if i.Cluster.BalancesServices && i.MetalLBNamespace != "" {
		in.Addf("metallbNamespace", "the cluster's cloud controller would also put a public load balancer before the ingress; "+
			"remove it, and the ingress installs a MetalLB with a class of its own")
	}
	if request.ChangesMetalLB && i.MetalLBNamespace != "" {
		in.Addf("metallb", "no chart is installed when metallbNamespace is given; remove one of the two")
	}
	switch {
	case spec.backend != nil:
		i.VIP = spec.backend.CheckIngress(in, i)
	case i.Cluster.Platform != "":
		in.Addf("cluster", "the handle is of a platform that this version of the package lacks; use the same version in both stacks")
	case !input.Given(i.VIP):
		i.VIP.Unknown = true
	}
	i.CheckOwnCertificate(&in.List)
	return spec
}

// Ingress is what a program gets of an ingress.
type Ingress struct {
	Addresses
	CACertificate, ClassName pulumi.StringOutput
}

// Build registers a checked ingress.
func Build(scope providers.Scope, spec Spec) (_ *Ingress, err error) {
	var opening providers.IngressOpening
	if spec.backend != nil {
		if opening, err = spec.backend.OpenIngress(scope, spec.Plan); err != nil {
			return nil, err
		}
	}
	addresses := addressesOf(spec.Plan, opening)
	authority, server, err := obtainCertificate(scope, spec.Plan.TLS, addresses.CertSANs)
	if err != nil {
		return nil, err
	}
	into, namespace, err := prepareNamespace(scope, spec.Plan.Cluster)
	if err != nil {
		return nil, err
	}
	announced, err := announceVIP(into, spec, append(opening.Resources, namespace))
	if err != nil {
		return nil, err
	}
	controller, err := installController(into, spec, addresses.host, server, announced)
	if err != nil {
		return nil, err
	}
	className := controller.URN().ApplyT(func(pulumi.URN) string { return spec.Plan.ClassName }).(pulumi.StringOutput)
	return &Ingress{Addresses: addresses, CACertificate: authority.Certificate, ClassName: className}, nil
}
