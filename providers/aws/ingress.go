package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// Perimeter adds a control-plane ingress's rules to the control planes' security group.
type Perimeter struct{}

// CheckIngress implements providers.Perimeter.
func (Perimeter) CheckIngress(in *providers.Inputs, ingress *plan.ControlPlaneIngress) {
	if ingress.Mode == plan.IngressVIP {
		in.Addf("mode", "a VPC has no layer 2 in which a VIP could move; "+plan.OtherIngressModes)
	}
}

// OpenIngress implements providers.Perimeter.
func (Perimeter) OpenIngress(scope providers.Scope, ingress *plan.ControlPlaneIngress) (providers.Passage, error) {
	var passage providers.Passage
	for _, firewall := range ingress.Cluster.Firewalls {
		group := providers.StringOutput(firewall.Groups[plan.ControlPlane])
		rules, err := admitRanges(scope, "https-from", group, ingress.HostPort, ingress.Allowed)
		if err != nil {
			return passage, err
		}
		passage.Resources = append(passage.Resources, rules...)

		for _, rule := range ingress.NodeRules() {
			args := tcpRule(group, rule.FirstPort, rule.Description)
			args.IPProtocol, args.ReferencedSecurityGroupID = pulumi.String(rule.Protocol), providers.StringOutput(firewall.Groups[rule.From])
			made, err := admit(scope, rule.Name, args)
			if err != nil {
				return passage, err
			}
			passage.Resources = append(passage.Resources, made)
		}
	}
	return passage, nil
}
