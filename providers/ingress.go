package providers

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// IngressBackend is a platform's part in a control-plane ingress. It knows the cluster only by its handle.
type IngressBackend interface {
	// CheckIngress refuses what the platform cannot serve. It also runs when the plan has problems. It returns the VIP,
	// which a platform may take from the cluster.
	CheckIngress(in *Inputs, ingress *plan.ControlPlaneIngress) input.Value[netip.Addr]
	// OpenIngress lets the ingress's clients reach the control planes.
	OpenIngress(scope Scope, ingress *plan.ControlPlaneIngress) (IngressOpening, error)
}

// IngressOpening is the way through a platform to a control-plane ingress.
type IngressOpening struct {
	// Resources must exist before the ingress answers.
	Resources []pulumi.Resource
	// PublicAddress leads to the VIP. It is nil unless the ingress is public.
	PublicAddress pulumi.StringInput
}

// IngressVIP is an address that a site holds for a control-plane ingress, and lets its control planes use.
type IngressVIP struct {
	Address input.Value[netip.Addr]
	PortID  pulumi.StringInput
	// ExternalNetwork is the name of the network that can give it a public address, if there is one.
	ExternalNetwork input.Value[string]
}
