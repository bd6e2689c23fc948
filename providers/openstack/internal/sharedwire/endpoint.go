package sharedwire

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
)

// endpoint is a VIP in each region that has control planes. The VIPs lie outside the subnets' allocation pools
// and local ports have no port security, so they need no port and no address pair.
type endpoint struct {
	addresses providers.Addresses
	// rules open the APIs on the control planes' public ports.
	rules []pulumi.Resource
}

func (e *endpoint) Addresses() providers.Addresses { return e.addresses }

func (e *endpoint) Serve([]providers.Member) ([]pulumi.Resource, error) { return e.rules, nil }

func (e *endpoint) Publish([]pulumi.Resource) ([]pulumi.Resource, error) { return e.rules, nil }

func (s *site) NewEndpoint(scope providers.Scope, spec plan.Endpoint) (providers.Endpoint, error) {
	e, serving := &endpoint{}, s.serving()
	first := providers.StringOutput(serving[0].VIP())
	e.addresses = providers.Addresses{Internal: first, External: first, AtMembers: spec.Public}
	for i, region := range serving {
		if i > 0 {
			e.addresses.MoreInternal = append(e.addresses.MoreInternal, providers.StringOutput(region.VIP()))
		}
		for _, api := range firewall.APIsOf(spec) {
			rules, err := region.firewall.AdmitRanges(scope.Within(region.Key), api, api.Allowed)
			if err != nil {
				return nil, err
			}
			e.rules = append(e.rules, rules...)
		}
	}
	return e, nil
}
