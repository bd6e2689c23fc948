package routed

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// The cluster holds the VIP of a ControlPlaneIngress, because a port's address pairs can only be written as a whole.
// If the ingress added its own, the cluster's next update after a refresh would take it away.

// pickAnotherVIP ends the refusal of an address that is taken.
const pickAnotherVIP = "pick a free address, or remove it and give the ingress mode nodeAddresses"

func (t *Topology) checkIngressVIP(in *providers.Inputs, cluster *plan.Cluster) (vip input.Value[netip.Addr]) {
	typed := t.settings.IngressVIP
	if !input.Given(typed) {
		return vip
	}
	address, err := plan.ParseAddress(typed.V)
	switch vip = input.Derive(typed, address); {
	case typed.Unknown:
	case err != nil:
		in.Addf(property.IngressVIP, "%q %v", typed.String(), err)
	case !address.Is4():
		in.Addf(property.IngressVIP, "%s is not IPv4; pick an address in the nodes' IPv4 range", vip)
	case address == cluster.Endpoint.VIP.V:
		in.Addf(property.IngressVIP, "%s is the endpoint's VIP; "+pickAnotherVIP, vip)
	case address == t.gateway(cluster.Network.Nodes):
		in.Addf(property.IngressVIP, "%s is the router's address; "+pickAnotherVIP, vip)
	default:
		plan.CheckHostAddress(&in.List, property.IngressVIP, vip, cluster.Network.Nodes)
	}
	return vip
}

// reserveIngressVIP makes a port that no server is ever attached to. A new address gets a new port, since Neutron
// does not change an address that has a floating IP.
func (s *site) reserveIngressVIP() error {
	if !input.Given(s.cluster.ingressVIP) {
		return nil
	}
	name := s.scope.Label + "-ingress"
	address := pulumi.All(s.network.id, providers.StringOutput(s.cluster.ingressVIP)).ApplyT(func(values []any) (string, error) {
		return s.cluster.ingressVIP.V.String(), s.requireFreeVIP(fmt.Sprint(values[0]), name)
	}).(pulumi.StringOutput)

	entries, err := providers.NameEntries(s.scope, "ingress-vip", input.List[netip.Addr]{s.cluster.ingressVIP})
	if err != nil {
		return err
	}
	port, err := binding.NewPort(s.scope.Ctx, s.scope.Child(entries[0].Name), binding.PortArgs{
		Region: s.network.region.Input(), Name: pulumi.String(name), Tags: tags.List(s.scope.Tags),
		NetworkID: s.network.id,
		FixedIPs:  []binding.FixedIP{{SubnetID: s.network.subnetID, IPAddress: address}},
	}, s.scope.Options(pulumi.DependsOn(s.network.routed), entries[0].Aliases)...)
	if err != nil {
		return err
	}
	s.network.beforePorts = append(s.network.beforePorts, port)
	s.reservedVIP = &providers.IngressVIP{Address: s.cluster.ingressVIP, PortID: port.ID()}
	if s.network.external != nil {
		s.reservedVIP.ExternalNetwork = s.network.external.Name
	}
	return nil
}

// requireFreeVIP refuses at preview what Neutron would refuse later. A lookup that fails proves nothing.
func (s *site) requireFreeVIP(networkID, ownName string) error {
	query := binding.PortAddressQuery{Region: s.network.region.Query(), NetworkID: networkID, Address: s.cluster.ingressVIP.V.String()}
	holder, err := binding.LookupPortHolding(s.scope.Ctx, query, pulumi.Parent(s.scope.Parent))
	if err == nil && holder.ID != "" && holder.Name != ownName {
		return &problem.Error{Problems: []problem.Problem{{
			Path:   property.IngressVIP,
			Reason: fmt.Sprintf("%s is in use by the port %s; "+pickAnotherVIP, s.cluster.ingressVIP, cmp.Or(holder.Name, holder.ID)),
		}}}
	}
	return nil
}

// ingressPairs returns what a control plane's port must allow for the ingress.
func (s *site) ingressPairs() []binding.AddressPair {
	if s.reservedVIP == nil {
		return nil
	}
	return []binding.AddressPair{{IPAddress: providers.StringOutput(s.cluster.ingressVIP)}}
}
