package cluster

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/components/internal/endpoint"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// place is a cluster's site with all its addresses, before any machine exists.
type place struct {
	site       providers.Site
	schematics providers.Schematics
	endpoint   endpoint.Reserved
	nodes      []Node
}

// buildMachines returns the nodes with their addresses, configs and servers.
func buildMachines(scope providers.Scope, spec Spec, k keys, g guard) (place, []Node, error) {
	p, err := reserveAddresses(scope, spec)
	if err != nil {
		return p, nil, err
	}
	nodes, err := bootMachines(spec.Plan, p.site, renderConfigs(spec.Plan, k, g, p), g)
	return p, nodes, err
}

// reserveAddresses comes before any config, so that certificates are right from the first boot.
func reserveAddresses(scope providers.Scope, spec Spec) (p place, err error) {
	if p.schematics, err = registerSchematics(scope, spec.Plan); err != nil {
		return p, err
	}
	if p.site, err = spec.blueprint.NewSite(scope, p.schematics); err != nil {
		return p, err
	}
	endpointScope, err := scope.Component(endpoint.Token, "endpoint")
	if err != nil {
		return p, err
	}
	if p.endpoint, err = endpoint.Reserve(endpointScope, p.site, spec.Plan.Endpoint, ""); err != nil {
		return p, err
	}
	for _, planned := range spec.Plan.Nodes {
		reserved, err := p.site.Reserve(planned)
		if err != nil {
			return p, err
		}
		p.nodes = append(p.nodes, Node{Node: planned, reserved: reserved})
	}
	return p, nil
}

// bootMachines returns the nodes with their servers.
func bootMachines(c *plan.Cluster, site providers.Site, configured []Node, g guard) (nodes []Node, err error) {
	for _, n := range configured {
		if n.Server, err = site.Boot(n.Node, firstConfig(c, n, g)); err != nil {
			return nil, err
		}
		for _, setting := range n.Server.Immutable {
			n.Server.ID = requireAsBuilt(n.Node, n.Server.ID, setting)
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// requireAsBuilt passes a machine's id on only if the machine is what the program says. It is not where no resize could
// rebuild it: for public, on a node that is skipped or that no finished deployment has recorded, and after a change by hand.
func requireAsBuilt(n plan.Node, id pulumi.StringOutput, setting providers.ImmutableSetting) pulumi.StringOutput {
	if setting.Want.Unknown || setting.Want.V == "" {
		return id
	}
	return pulumix.Cast[pulumi.StringOutput](pulumix.Apply2Err(id, setting.Built, func(id, built string) (string, error) {
		if built == setting.Want.V {
			return id, nil
		}
		return "", &problem.Error{Problems: []problem.Problem{{
			Path: n.Pool.Path + "." + setting.Property,
			Reason: fmt.Sprintf("%s was built with %q, not %q, and cannot be rebuilt in place; "+
				"set it back, or add %[1]s to the pool's retired, so that a successor joins before it leaves",
				n.Key, input.Derive(setting.Want, built).String(), setting.Want.String()),
		}}}
	}))
}

// serveEndpoint puts the control planes behind the endpoint.
func serveEndpoint(reserved endpoint.Reserved, nodes []Node) (endpoint.Served, error) {
	var members []providers.Member
	for _, n := range controlPlanesByName(nodes) {
		members = append(members, providers.Member{
			Key: n.Key, Address: n.reserved.Address.ToStringOutput(), MachineID: n.Server.ID, Server: n.Server.Resource, After: n.Server.Resources,
			PublicAddress: n.reserved.PublicAddress, PublicIPv6Address: n.reserved.PublicIPv6Address,
		})
	}
	return reserved.Serve(members)
}
