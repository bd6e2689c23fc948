package metal

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// site registers nothing, since the network and the machines are the user's.
type site struct{}

func (site) NewEndpoint(_ providers.Scope, endpoint plan.Endpoint) (providers.Endpoint, error) {
	if endpoint.Kind.Named {
		return providers.Named{Host: providers.StringOutput(endpoint.DNSName)}, nil
	}
	return providers.Named{Host: providers.StringOutput(endpoint.VIP)}, nil
}

func (site) Reserve(node plan.Node) (providers.Reservation, error) {
	return providers.Reservation{Address: providers.StringOutput(node.Machine.Address), MAC: pulumi.String(node.Machine.MAC)}, nil
}

func (site) Boot(plan.Node, pulumi.StringOutput) (providers.Server, error) {
	return providers.Server{ID: pulumi.String("").ToStringOutput()}, nil
}

func (site) NewAddons(pulumi.StringOutput) (providers.CloudAddons, error) {
	return providers.CloudAddons{}, nil
}

func (site) IDs() providers.IDs { return providers.IDs{} }
