package openstack

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/firewall"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/property"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

const noVIPInRegions = "each of openstack.regions has subnets of its own, and a VIP cannot cross subnets"

// Ingress adds a control-plane ingress's rules to the control planes' security groups, and makes its VIP public.
type Ingress struct{}

// CheckIngress implements providers.IngressBackend. It takes the VIP from the cluster.
func (Ingress) CheckIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) input.Value[netip.Addr] {
	if ingress.Mode != plan.IngressVIP {
		return ingress.VIP
	}
	typed, reserved := ingress.VIP, ingress.Cluster.IngressVIP
	switch {
	case slices.ContainsFunc(ingress.Cluster.Firewalls, func(f plan.HandleFirewall) bool { return f.Key != "" }):
		in.Addf("mode", noVIPInRegions+"; "+plan.OtherIngressModes)
		return ingress.VIP
	case reserved == nil:
		in.Addf("mode", "Neutron drops a VIP that the cluster has not reserved; set the cluster's %s to a free address in %v, "+
			"or use mode nodeAddresses", property.IngressVIP, ingress.Cluster.NodeRanges)
		return ingress.VIP
	case typed.V.IsValid() && reserved.Address.V.IsValid() && typed.V != reserved.Address.V:
		in.Addf("address", "%s is not the cluster's %s, which is %s; change that one, and remove this", typed, property.IngressVIP, reserved.Address)
	}
	checkIngressFloatingIP(in, ingress)
	if ingress.Public && !input.Given(ingress.FloatingIP) && !input.Given(reserved.ExternalNetwork) {
		in.Addf("public", "the cluster names no network to take a floating IP from; set its %s, or give floatingIp", property.ExternalNetwork)
	}
	return reserved.Address
}

func checkIngressFloatingIP(in *providers.Inputs, ingress *plan.ControlPlaneIngress) {
	switch address := ingress.FloatingIP; {
	case !address.V.IsValid():
	case address.V.Is6():
		in.Addf("floatingIp", "%s is not an IPv4 address; write one such as 203.0.113.10", address)
	case slices.Contains(ingress.Cluster.PublicAddresses.Known(), address.V):
		in.Addf("floatingIp", "%s serves the cluster's endpoint or one of its nodes; give another, or set public for a new one", address)
	case allocatedByIngress(in, ingress):
		in.Addf("floatingIp", "%[1]s is the address that public allocated, and this change would release it; remove floatingIp. "+
			"To take the address over, first run `pulumi state delete --target-dependents` on the ingress's FloatingIp, "+
			"and `openstack floating ip set --description mine %[1]s`", address)
	}
}

// allocatedByIngress goes by the description that OpenIngress gives. A lookup that fails proves nothing.
func allocatedByIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) bool {
	query := binding.FloatingIPQuery{Region: binding.Region(ingressRegion(ingress).V).Query(), Address: ingress.FloatingIP.V.String()}
	found, err := binding.LookupFloatingIP(in.Ctx, query, pulumi.Parent(in.Parent))
	return err == nil && found.Description == ingress.Label()
}

func ingressRegion(ingress *plan.ControlPlaneIngress) input.Value[string] {
	return ingress.Cluster.Firewalls[0].Region
}

// OpenIngress implements providers.IngressBackend.
func (Ingress) OpenIngress(scope providers.Scope, ingress *plan.ControlPlaneIngress) (providers.IngressOpening, error) {
	var opening providers.IngressOpening
	for _, groups := range ingress.Cluster.Firewalls {
		rules, err := admitToIngress(scope, ingress, groups)
		if err != nil {
			return opening, err
		}
		opening.Resources = append(opening.Resources, rules...)
	}
	if !ingress.Public {
		return opening, nil
	}

	region, vip := providers.StringOutput(ingressRegion(ingress)), ingress.Cluster.IngressVIP
	opening.PublicAddress = providers.StringOutput(ingress.FloatingIP)
	if !input.Given(ingress.FloatingIP) {
		public, err := binding.NewFloatingIP(scope.Ctx, scope.Child("floating-ip"), binding.FloatingIPArgs{
			Region: region, Description: pulumi.String(scope.Label), Tags: tags.List(scope.Tags), Pool: providers.StringOutput(vip.ExternalNetwork),
		}, scope.Options(binding.KeepPool())...)
		if err != nil {
			return opening, err
		}
		opening.PublicAddress = public.Address
	}
	// A port takes one floating IP, so an old one must leave before a new one comes.
	association, err := binding.NewFloatingIPAssociate(scope.Ctx, scope.Child("floating-ip"), binding.FloatingIPAssociateArgs{
		Region: region, FloatingIP: opening.PublicAddress, PortID: providers.StringOutput(vip.PortID),
	}, scope.Options(pulumi.DeleteBeforeReplace(true))...)
	opening.Resources = append(opening.Resources, association)
	return opening, err
}

func admitToIngress(scope providers.Scope, ingress *plan.ControlPlaneIngress, groups plan.HandleFirewall) ([]pulumi.Resource, error) {
	scope = scope.Within(groups.Key)
	target := func(rule plan.Rule) binding.SecGroupRuleArgs {
		return binding.SecGroupRuleArgs{Region: providers.StringOutput(groups.Region), SecurityGroupID: providers.StringOutput(groups.Groups[rule.To])}
	}
	rules, err := firewall.NewRangeRules(scope, "https", ingress.ClientRule(), ingress.Allowed, target(ingress.ClientRule()))
	if err != nil {
		return nil, err
	}
	if groups.Key != "" {
		return rules, nil // In listed regions only public ports are filtered, and nodes call each other on local ones.
	}
	for _, family := range ingress.Cluster.Families {
		for _, rule := range ingress.NodeRules() {
			args := target(rule)
			args.Ethertype, args.RemoteGroupID = pulumi.String(family), providers.StringOutput(groups.Groups[rule.From])
			made, err := firewall.NewRule(scope, scope.Child(rule.Name, strings.ToLower(string(family))), rule, args)
			if err != nil {
				return nil, err
			}
			rules = append(rules, made)
		}
	}
	return rules, nil
}
