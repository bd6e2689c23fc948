package routed

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

func (e *endpoint) reserveFloatingIP() error {
	if !e.spec.Public {
		return nil
	}
	if input.Given(e.network.floatingIP) {
		e.addresses.External = providers.StringOutput(e.network.floatingIP)
		return nil
	}
	public, err := binding.NewFloatingIP(e.scope.Ctx, e.scope.Child("floating-ip"), binding.FloatingIPArgs{
		Region: e.network.region.Input(), Description: pulumi.String(e.label()), Tags: tags.List(e.scope.Tags),
		Pool: providers.StringOutput(e.network.external.Name),
	}, e.scope.Protected(binding.KeepPool(), pulumi.DependsOn(e.network.routed))...)
	if err != nil {
		return err
	}
	e.addresses.External = public.Address
	return nil
}

// lendFloatingIP starts the handover.
func (e *endpoint) lendFloatingIP(first providers.Member) error {
	return e.placeFloatingIP(e.site.ports[first.Key].ID(), []pulumi.Resource{first.Server})
}

// attachFloatingIP puts the address on the VIP without a handover.
func (e *endpoint) attachFloatingIP() error {
	if !e.spec.Public || e.vip == nil {
		return nil
	}
	// A cluster that could be switched to handover has the first association all the same. If that appeared only
	// with the switch, it would take the address from the load balancer, and nothing would bring it back.
	if e.site != nil && e.balancer != nil {
		if err := e.placeFloatingIP(e.vip.id, e.balancer.writes); err != nil {
			return err
		}
	}
	return e.keepFloatingIPOnVIP(nil)
}

// placeFloatingIP makes the first association, which acts once. Were it to follow its port, a refresh or a new first
// control plane would take the address back from the load balancer; were it deleted, it would detach the address.
func (e *endpoint) placeFloatingIP(portID pulumi.StringInput, after []pulumi.Resource) error {
	return e.associate("first", portID,
		pulumi.DependsOn(after), pulumi.IgnoreChanges([]string{"portId"}), pulumi.RetainOnDelete(true))
}

// keepFloatingIPOnVIP makes the association that keeps the address on the VIP.
func (e *endpoint) keepFloatingIPOnVIP(after []pulumi.Resource) error {
	return e.associate("final", e.vip.id, pulumi.DependsOn(after), pulumi.DependsOn(e.everything()))
}

func (e *endpoint) associate(stage string, portID pulumi.StringInput, options ...pulumi.ResourceOption) error {
	association, err := binding.NewFloatingIPAssociate(e.scope.Ctx, e.scope.Child("floating-ip", stage),
		binding.FloatingIPAssociateArgs{Region: e.network.region.Input(), FloatingIP: e.addresses.External, PortID: portID},
		e.scope.Options(append(options, pulumi.DependsOn(e.network.routed))...)...)
	if err != nil {
		return err
	}
	e.associations = append(e.associations, association)
	return nil
}
