package openstack

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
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
	if leave, err := e.leavesPortToOVN(); leave || err != nil {
		return err
	}
	port, err := binding.NewPort(e.scope.Ctx, e.scope.Child("vip"), binding.PortArgs{
		Region: e.regionInput(), Name: pulumi.String(e.label()), Tags: tagList(e.scope.Tags),
		NetworkID: e.id,
		FixedIPs:  []binding.FixedIP{{SubnetID: e.subnetID, IPAddress: optional(e.spec.VIP)}},
	}, e.scope.Protected(pulumi.DependsOn(e.beforePorts))...)
	if err != nil {
		return err
	}
	e.vip = &vipPort{id: port.ID().ToStringOutput(), address: e.addressOf(port), maker: port}
	return nil
}

// leavesPortToOVN reports whether the load balancer must make the port. OVN's driver serves a floating IP only on a port
// that it named, and most of its versions take no other at all. A stack that has a port of its own keeps it.
func (e *endpoint) leavesPortToOVN() (bool, error) {
	if e.spec.Kind != plan.Octavia || e.spec.OctaviaProvider != plan.OVN {
		return false, nil
	}
	query := binding.PortNameQuery{Region: regionQuery(e.region), Name: e.label()}
	own, err := binding.LookupPortsNamed(e.scope.Ctx, query, pulumi.Parent(e.scope.Parent))
	if err != nil {
		return false, fmt.Errorf("looking for the port %s: %w", e.label(), err)
	}
	return len(own.IDs) == 0, nil
}

// reserved returns what holds the endpoint's address on the node subnet.
func (e *endpoint) reserved() []pulumi.Resource {
	if e.vip == nil {
		return nil
	}
	return []pulumi.Resource{e.vip.maker}
}
