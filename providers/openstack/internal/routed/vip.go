package routed

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// vipPort is the port that holds an endpoint's address on the node subnet.
type vipPort struct {
	id, address pulumi.StringOutput
	// maker is the port itself, or the load balancer that made it.
	maker pulumi.Resource
}

func (e *endpoint) label() string { return e.scope.Label + "-api" }

// reserveVIP makes a port that no server is ever attached to. Because Octavia is handed this port, the address is
// known long before the load balancer is ready.
func (e *endpoint) reserveVIP() error {
	port, err := binding.NewPort(e.scope.Ctx, e.scope.Child("vip"), binding.PortArgs{
		Region: e.network.region.Input(), Name: pulumi.String(e.label()), Tags: tags.List(e.scope.Tags),
		NetworkID: e.network.id,
		FixedIPs:  []binding.FixedIP{{SubnetID: e.network.subnetID, IPAddress: providers.Optional(e.spec.VIP)}},
	}, e.scope.Protected(pulumi.DependsOn(e.network.beforePorts), pulumi.IgnoreChanges([]string{"description"}))...) // A build marks the port there.
	if err != nil {
		return err
	}
	e.vip = &vipPort{id: port.ID().ToStringOutput(), address: e.network.addressOf(port), maker: port}
	return nil
}

// reserved returns what holds the endpoint's address on the node subnet.
func (e *endpoint) reserved() []pulumi.Resource {
	if e.vip == nil {
		return nil
	}
	return []pulumi.Resource{e.vip.maker}
}
