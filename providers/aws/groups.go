package aws

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/vpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// newGroup makes a security group that allows nothing. Its rules are resources of their own, so that the user and the
// cloud controller can add theirs.
func (n *network) newGroup(
	scope providers.Scope, purpose, description string, tags pulumi.StringMapInput,
) (pulumi.StringOutput, error) {
	ctx := scope.Ctx
	seed := strings.Join([]string{ctx.Organization(), ctx.Project(), ctx.Stack(), scope.Name}, "::")
	group, err := ec2.NewSecurityGroup(ctx, scope.Child(purpose), &ec2.SecurityGroupArgs{
		Name:        pulumi.String(physicalName(scope.Label, purpose, seed, groupNameLimit)),
		Description: pulumi.String(description),
		VpcId:       n.id,
		Tags:        tags,
	}, scope.Options(keep("name", "description"))...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return group.ID().ToStringOutput(), nil
}

func (s *site) newGroups() (err error) {
	s.roleGroups = map[plan.Role]pulumi.StringOutput{}
	for _, role := range roles {
		tags := tagsFor(s.scope, s.scope.Label+"-"+string(role))
		if s.roleGroups[role], err = s.newGroup(s.scope, string(role), "Talos nodes of type "+string(role), tags); err != nil {
			return err
		}
	}
	s.memberGroup = s.roleGroups[plan.ControlPlane]

	if s.nodeGroup, err = s.newGroup(s.scope, "node", "Every Talos node", s.ownedTags(s.scope.Label+"-node")); err != nil {
		return err
	}
	err = s.letOut("node-to-anywhere", &vpc.SecurityGroupEgressRuleArgs{CidrIpv4: pulumi.String(anywhere)})
	if err == nil && s.dualStack() {
		err = s.letOut("node-to-anywhere-ipv6", &vpc.SecurityGroupEgressRuleArgs{CidrIpv6: pulumi.String(anywhereIPv6)})
	}
	if err != nil {
		return err
	}

	for _, rule := range s.cluster.NodeRules() {
		made, err := admit(s.scope, rule.Name, &vpc.SecurityGroupIngressRuleArgs{
			SecurityGroupId:           s.roleGroups[rule.To],
			ReferencedSecurityGroupId: s.roleGroups[rule.From],
			Description:               pulumi.String(rule.Description),
			IpProtocol:                pulumi.String(rule.Protocol),
			FromPort:                  pulumi.Int(rule.FirstPort),
			ToPort:                    pulumi.Int(rule.LastPort),
		})
		if err != nil {
			return err
		}
		s.rules = append(s.rules, made)
	}
	return nil
}

// letOut lets every node call a destination, by any protocol.
func (s *site) letOut(name string, to *vpc.SecurityGroupEgressRuleArgs) error {
	to.SecurityGroupId, to.IpProtocol, to.Tags = s.nodeGroup, pulumi.String("-1"), tagsFor(s.scope, s.scope.Label+"-"+name)
	rule, err := vpc.NewSecurityGroupEgressRule(s.scope.Ctx, s.scope.Child(name), to, s.scope.Options()...)
	s.egress = append(s.egress, rule)
	return err
}

func admit(scope providers.Scope, name string, args *vpc.SecurityGroupIngressRuleArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	args.Tags = tagsFor(scope, scope.Label+"-"+name)
	return vpc.NewSecurityGroupIngressRule(scope.Ctx, scope.Child(name), args, scope.Options(opts...)...)
}

// tcpRule returns a rule for one port of a group, with its source left to the caller.
func tcpRule(group pulumi.StringInput, port int, description string) *vpc.SecurityGroupIngressRuleArgs {
	return &vpc.SecurityGroupIngressRuleArgs{
		SecurityGroupId: group,
		Description:     pulumi.String(description),
		IpProtocol:      pulumi.String(plan.TCP),
		FromPort:        pulumi.Int(port),
		ToPort:          pulumi.Int(port),
	}
}

// admitRanges makes a rule for each range, named after the range, so that editing a list touches no other entry.
func admitRanges(
	scope providers.Scope, name string, group pulumi.StringInput, port int, ranges input.List[netip.Prefix],
) ([]pulumi.Resource, error) {
	entries, err := providers.NameEntries(scope, name, ranges)
	if err != nil {
		return nil, err
	}
	var rules []pulumi.Resource
	for i, source := range ranges {
		if !source.Unknown && slices.Contains(ranges[:i].Known(), source.V) {
			continue
		}
		args := tcpRule(group, port, "Allow-list")
		if source.V.Addr().Is6() {
			args.CidrIpv6 = providers.StringOutput(source)
		} else {
			args.CidrIpv4 = providers.StringOutput(source)
		}
		rule, err := admit(scope, entries[i].Name, args, entries[i].Aliases)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
