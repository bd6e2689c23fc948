package routed

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
)

// endpoint is an endpoint of any kind. Each kind leaves some parts nil.
type endpoint struct {
	network *network

	scope providers.Scope
	spec  plan.Endpoint
	// site is nil over the user's own machines.
	site *site

	addresses providers.Addresses
	vip       *vipPort
	balancer  *balancer
	// rules open the APIs on the control planes.
	rules []pulumi.Resource
	// associations are those of the floating IP, in order.
	associations []pulumi.Resource
}

func (n *network) NewEndpoint(scope providers.Scope, spec plan.Endpoint) (providers.Endpoint, error) {
	return n.newEndpoint(scope, spec, nil)
}

func (n *network) newEndpoint(scope providers.Scope, spec plan.Endpoint, cluster *site) (*endpoint, error) {
	e := &endpoint{network: n, scope: scope, spec: spec, site: cluster}
	if err := e.openControlPlanes(); err != nil {
		return nil, err
	}
	if spec.Kind.Named {
		e.addresses = providers.Named{Host: providers.StringOutput(spec.DNSName)}.Addresses()
		return e, nil
	}
	reserve := e.reserveVIP
	if spec.Kind.Balanced {
		if e.balancer = (&balancer{endpoint: e}); e.balancer.ovn() {
			reserve = e.balancer.makePort
		}
	}
	if err := reserve(); err != nil {
		return nil, err
	}
	e.addresses = providers.Addresses{Internal: e.vip.address, External: e.vip.address}
	return e, e.reserveFloatingIP()
}

// openControlPlanes always admits the node subnet: amphorae and health checks come from changing addresses in it.
func (e *endpoint) openControlPlanes() error {
	if e.site == nil {
		return nil
	}
	for _, api := range firewall.APIsOf(e.spec) {
		allowed := api.Allowed
		if api.FilteredByListener {
			allowed = nil
		}
		rules, err := e.site.firewall.AdmitRanges(e.scope, api, firewall.WithNodes(allowed, e.network.cidr))
		if err != nil {
			return err
		}
		e.rules = append(e.rules, rules...)
	}
	return nil
}

func (e *endpoint) Addresses() providers.Addresses { return e.addresses }

func (e *endpoint) Serve(members []providers.Member) ([]pulumi.Resource, error) {
	if e.balancer != nil {
		if err := e.balancer.serve(members); err != nil {
			return nil, err
		}
	}
	if e.spec.BootstrapVia == plan.Handover && e.site != nil {
		if err := e.lendFloatingIP(members[0]); err != nil {
			return nil, err
		}
		return slices.Concat(e.rules, e.associations), nil
	}
	if err := e.attachFloatingIP(); err != nil {
		return nil, err
	}
	if e.spec.BootstrapVia == plan.Direct {
		return e.rules, nil
	}
	return e.everything(), nil
}

func (e *endpoint) Publish(after []pulumi.Resource) ([]pulumi.Resource, error) {
	if e.spec.BootstrapVia == plan.Handover && e.site != nil {
		if err := e.keepFloatingIPOnVIP(after); err != nil {
			return nil, err
		}
	}
	return e.everything(), nil
}

func (e *endpoint) everything() []pulumi.Resource {
	return slices.Concat(e.reserved(), e.rules, e.balancerWrites(), e.associations)
}

func (e *endpoint) balancerWrites() []pulumi.Resource {
	if e.balancer == nil {
		return nil
	}
	return e.balancer.writes
}
