package aws

import (
	"net/netip"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Ingress adds a control-plane ingress's rules to the control planes' security group.
type Ingress struct{}

// CheckIngress implements providers.IngressBackend.
func (Ingress) CheckIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) input.Value[netip.Addr] {
	if ingress.Mode == plan.IngressVIP {
		in.Addf("mode", "a VPC has no layer 2 in which a VIP could move; "+plan.OtherIngressModes)
	}
	return ingress.VIP
}

// OpenIngress implements providers.IngressBackend.
func (Ingress) OpenIngress(scope providers.Scope, ingress *plan.ControlPlaneIngress) (providers.IngressOpening, error) {
	var opening providers.IngressOpening
	for _, firewall := range ingress.Cluster.Firewalls {
		group := providers.StringOutput(firewall.Groups[plan.ControlPlane])
		rules, err := admitRanges(scope, "https-from", group, ingress.HostPort, ingress.Allowed)
		if err != nil {
			return opening, err
		}
		opening.Resources = append(opening.Resources, rules...)

		for _, rule := range ingress.NodeRules() {
			args := ruleArgs(group, rule)
			args.ReferencedSecurityGroupId = providers.StringOutput(firewall.Groups[rule.From])
			made, err := admit(scope, rule.Name, args)
			if err != nil {
				return opening, err
			}
			opening.Resources = append(opening.Resources, made)
		}
	}
	return opening, nil
}
