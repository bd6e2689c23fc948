// Package metal is the platform of machines that exist already, and wait in maintenance mode.
// It creates nothing: Bootstrap and Rollout hand the machines their configs.
package metal

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Args are the settings for machines that wait in Talos's maintenance mode at known addresses.
type Args struct {
	// ResetOnRemoval wipes a machine's data too once it is removed from its pool.
	// Without it the machine loses only its config, and keeps its data. Destroying the stack never wipes one.
	ResetOnRemoval bool `pulumi:"resetOnRemoval"`
	// DiscardSecretsOnDestroy lets a destroy delete the generated secrets while machines still run with them.
	DiscardSecretsOnDestroy bool `pulumi:"discardSecretsOnDestroy"`
}

// New returns the backend.
func New() providers.Backend { return site{} }

type site struct{}

func (site) Inspect(*providers.Inputs) plan.Platform {
	return plan.Platform{Name: "metal", Kinds: []plan.Kind{plan.VIP, plan.DNS}}
}

func (site) CheckCluster(*providers.Inputs, *plan.Cluster) []providers.Frozen { return nil }

func (site) CheckEndpoint(*providers.Inputs, plan.Endpoint, []providers.Member) {}

func (s site) NewSite(providers.Scope, *plan.Cluster, providers.ImageSource) (providers.Site, error) {
	return s, nil
}

func (s site) ExistingNetwork(providers.Scope) (providers.Network, error) { return s, nil }

func (site) NewEndpoint(_ providers.Scope, endpoint plan.Endpoint) (providers.Endpoint, error) {
	if endpoint.Kind == plan.DNS {
		return providers.Named{Host: providers.StringOutput(endpoint.DNSName)}, nil
	}
	return providers.Named{Host: providers.StringOutput(endpoint.VIP)}, nil
}

func (site) Reserve(node plan.Node) (providers.Slot, error) {
	return providers.Slot{Address: providers.StringOutput(node.Machine.Address), MAC: pulumi.String(node.Machine.MAC)}, nil
}

func (site) Boot(plan.Node, pulumi.StringOutput) (providers.Machine, error) {
	return providers.Machine{ID: pulumi.String("").ToStringOutput()}, nil
}

func (site) IDs() providers.IDs { return providers.IDs{} }
