package openstack

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// The cluster holds the VIP of a ControlPlaneIngress, because a port's address pairs can only be written as a whole.
// If the ingress added its own, the cluster's next update after a refresh would take it away.

const (
	pathIngressVIP = "openstack.controlPlaneIngressVip"
	// pickAnotherVIP ends the refusal of an address that is taken.
	pickAnotherVIP = "pick a free address, or remove it and give the ingress mode nodeAddresses"
)

func (b *backend) checkIngressVIP(in *providers.Inputs, cluster *plan.Cluster) {
	typed := in.String(pathIngressVIP, b.args.ControlPlaneIngressVIP)
	if !input.Given(typed) {
		return
	}
	address, err := plan.ParseAddress(typed.V)
	b.ingressVIP = input.Derive(typed, address)
	switch vip := b.ingressVIP; {
	case b.regional():
		in.Addf(pathIngressVIP, "%s; remove it, and for the ingress %s", noVIPInRegions, plan.OtherIngressModes)
	case typed.Unknown:
	case err != nil:
		in.Addf(pathIngressVIP, "%q %v", typed.String(), err)
	case !address.Is4():
		in.Addf(pathIngressVIP, "%s is not IPv4; pick an address in the nodes' IPv4 range", vip)
	case address == cluster.Endpoint.VIP.V:
		in.Addf(pathIngressVIP, "%s is the endpoint's VIP; "+pickAnotherVIP, vip)
	case address == b.gateway(cluster.Network.Nodes):
		in.Addf(pathIngressVIP, "%s is the router's address; "+pickAnotherVIP, vip)
	default:
		plan.CheckHostAddress(&in.List, pathIngressVIP, vip, cluster.Network.Nodes)
	}
}

// reserveIngressVIP makes a port that no server is ever attached to. A new address gets a new port, since Neutron
// does not change an address that has a floating IP.
func (s *site) reserveIngressVIP() error {
	if !input.Given(s.ingressVIP) {
		return nil
	}
	name := s.scope.Label + "-ingress"
	address := pulumi.All(s.id, providers.StringOutput(s.ingressVIP)).ApplyT(func(values []any) (string, error) {
		return s.ingressVIP.V.String(), s.requireFreeVIP(fmt.Sprint(values[0]), name)
	}).(pulumi.StringOutput)

	entries, err := providers.NameEntries(s.scope, "ingress-vip", input.List[netip.Addr]{s.ingressVIP})
	if err != nil {
		return err
	}
	port, err := binding.NewPort(s.scope.Ctx, s.scope.Child(entries[0].Name), binding.PortArgs{
		Region: s.regionInput(), Name: pulumi.String(name), Tags: tagList(s.scope.Tags),
		NetworkID: s.id,
		FixedIPs:  []binding.FixedIP{{SubnetID: s.subnetID, IPAddress: address}},
	}, s.scope.Options(pulumi.DependsOn(s.routed), entries[0].Aliases)...)
	if err != nil {
		return err
	}
	s.beforePorts = append(s.beforePorts, port)
	s.reservedVIP = &providers.IngressVIP{Address: s.ingressVIP, PortID: port.ID()}
	if s.external != nil {
		s.reservedVIP.ExternalNetwork = s.external.name
	}
	return nil
}

// requireFreeVIP refuses at preview what Neutron would refuse later. A lookup that fails proves nothing.
func (s *site) requireFreeVIP(networkID, ownName string) error {
	query := binding.PortAddressQuery{Region: regionQuery(s.region), NetworkID: networkID, Address: s.ingressVIP.V.String()}
	holder, err := binding.LookupPortHolding(s.scope.Ctx, query, pulumi.Parent(s.scope.Parent))
	if err == nil && holder.ID != "" && holder.Name != ownName {
		return &problem.Error{Problems: []problem.Problem{{
			Path:   pathIngressVIP,
			Reason: fmt.Sprintf("%s is in use by the port %s; "+pickAnotherVIP, s.ingressVIP, cmp.Or(holder.Name, holder.ID)),
		}}}
	}
	return nil
}

// ingressPairs returns what a control plane's port must allow for the ingress.
func (s *site) ingressPairs() []binding.AddressPair {
	if s.reservedVIP == nil {
		return nil
	}
	return []binding.AddressPair{{IPAddress: providers.StringOutput(s.ingressVIP)}}
}
