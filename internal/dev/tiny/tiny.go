// Package tiny is a made-up cloud with a load balancer, a cloud controller and a firewall: all that a platform must bring.
package tiny

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/addons"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Name is the platform's.
const Name = "tiny"

// Args are the platform's settings.
type Args struct{ Zone string }

var relay = plan.Kind{Name: "relay", Balanced: true}

// Inspect returns the backend.
func Inspect(_ *providers.Inputs, args *Args) providers.Backend { return cloud{args: *args} }

// cloud is the backend and the site in one.
type cloud struct {
	args  Args
	scope providers.Scope
}

func (cloud) Describe() plan.Platform {
	return plan.Platform{
		Name: Name, Kinds: []plan.Kind{relay}, CreatesMachines: true, CloudController: true, DefaultNodeRange: netip.MustParsePrefix("10.9.0.0/24"),
	}
}

func (c cloud) CheckCluster(*providers.Inputs, *plan.Cluster) providers.Blueprint {
	return providers.Blueprint{
		Frozen:   []providers.Frozen{{Path: "tiny.zone", Value: input.Of(c.args.Zone), Why: "the machines are in it"}},
		Disposal: desired.ShutDown,
		NewSite: func(scope providers.Scope, _ providers.Schematics) (providers.Site, error) {
			return cloud{scope: scope}, nil
		},
	}
}

func (c cloud) CheckEndpoint(*providers.Inputs, plan.Endpoint, []providers.Member) providers.Network {
	return c
}

func (cloud) NewEndpoint(scope providers.Scope, _ plan.Endpoint) (providers.Endpoint, error) {
	_, err := register(scope, "Relay", "relay", nil)
	return providers.Named{Host: pulumi.String("relay.example").ToStringOutput()}, err
}

func (cloud) Reserve(node plan.Node) (providers.Reservation, error) {
	return providers.Reservation{Address: pulumi.Sprintf("10.9.0.%d", node.Number)}, nil
}

func (c cloud) Boot(node plan.Node, config pulumi.StringOutput) (providers.Server, error) {
	box, err := register(c.scope, "Box", node.Key, pulumi.Map{"config": config})
	return providers.Server{ID: box.ID().ToStringOutput(), Resource: box, Resources: []pulumi.Resource{box}}, err
}

func (cloud) NewAddons(pulumi.StringOutput) (providers.CloudAddons, error) {
	controller := addons.Object("controller", addons.Workload("Deployment", "kube-system", "tiny-controller", nil, nil))
	return providers.CloudAddons{Addons: []addons.Addon{{Foundation: true, Parts: []addons.Part{controller}}}}, nil
}

func (cloud) IDs() providers.IDs { return providers.IDs{} }

// Ingress is the platform's part in a control-plane ingress.
type Ingress struct{}

func (Ingress) CheckIngress(_ *providers.Inputs, ingress *plan.ControlPlaneIngress) input.Value[netip.Addr] {
	return ingress.VIP
}

func (Ingress) OpenIngress(scope providers.Scope, _ *plan.ControlPlaneIngress) (providers.IngressOpening, error) {
	door, err := register(scope, "Door", "door", nil)
	return providers.IngressOpening{Resources: []pulumi.Resource{door}}, err
}

func register(scope providers.Scope, kind, name string, inputs pulumi.Map) (pulumi.CustomResource, error) {
	made := &struct{ pulumi.CustomResourceState }{}
	return made, scope.Ctx.RegisterResource("tiny:index:"+kind, scope.Child(name), inputs, made, scope.Options()...)
}
