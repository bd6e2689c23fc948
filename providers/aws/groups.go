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
	for _, role := range plan.Roles {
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

	if s.rules, err = s.admitPathMTU(s.scope, "node", s.nodeGroup); err != nil {
		return err
	}
	if err := s.admitNodes(s.roleGroups, s.cluster.NodeRules()); err != nil {
		return err
	}
	return s.newOpenedGroups()
}

func (s *site) admitNodes(groups map[plan.Role]pulumi.StringOutput, rules []plan.Rule) error {
	for _, rule := range rules {
		args := ruleArgs(groups[rule.To], rule)
		args.ReferencedSecurityGroupId = s.roleGroups[rule.From]
		made, err := admit(s.scope, rule.Name, args)
		if err != nil {
			return err
		}
		s.rules = append(s.rules, made)
	}
	return nil
}

func (s *site) newOpenedGroups() (err error) {
	s.openedGroups = map[plan.Role]pulumi.StringOutput{}
	for _, o := range s.cluster.Openings {
		if _, made := s.openedGroups[o.To]; !made {
			purpose := string(o.To) + "-rules"
			tags := tagsFor(s.scope, s.scope.Label+"-"+purpose)
			if s.openedGroups[o.To], err = s.newGroup(s.scope, purpose, "Further ports of Talos nodes of type "+string(o.To), tags); err != nil {
				return err
			}
		}
		if _, err := openToRanges(s.scope, o.Name+"-from", s.openedGroups[o.To], o.Rule, o.Ranges); err != nil {
			return err
		}
	}
	return s.admitNodes(s.openedGroups, s.cluster.OpenedNodeRules())
}

func (s *site) groupsOf(pool *plan.Pool) pulumi.StringArray {
	ids := pulumi.StringArray{s.roleGroups[pool.Role], s.nodeGroup}
	if opened, has := s.openedGroups[pool.Role]; has {
		ids = append(ids, opened)
	}
	return append(ids, providers.StringArray(pool.SecurityGroupIDs)...)
}

// admitPathMTU lets any router say that a packet was too big. Without that, large answers stall on a path with a small MTU.
func (n *network) admitPathMTU(scope providers.Scope, name string, group pulumi.StringInput) ([]pulumi.Resource, error) {
	// For ICMP, the ports are a type and a code.
	args := ruleArgs(group, plan.Rule{Description: "Fragmentation needed", Protocol: "icmp", FirstPort: 3, LastPort: 4})
	args.CidrIpv4 = pulumi.String(anywhere)
	ipv4, err := admit(scope, name+"-path-mtu", args)
	if err != nil || !n.dualStack() {
		return []pulumi.Resource{ipv4}, err
	}
	args = ruleArgs(group, plan.Rule{Description: "Packet too big", Protocol: "icmpv6", FirstPort: 2, LastPort: 0})
	args.CidrIpv6 = pulumi.String(anywhereIPv6)
	ipv6, err := admit(scope, name+"-path-mtu-ipv6", args)
	return []pulumi.Resource{ipv4, ipv6}, err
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

// ruleArgs returns a rule of a group, with its source left to the caller.
func ruleArgs(group pulumi.StringInput, rule plan.Rule) *vpc.SecurityGroupIngressRuleArgs {
	return &vpc.SecurityGroupIngressRuleArgs{
		SecurityGroupId: group,
		Description:     pulumi.String(rule.Description),
		IpProtocol:      pulumi.String(rule.Protocol),
		FromPort:        pulumi.Int(rule.FirstPort),
		ToPort:          pulumi.Int(rule.LastPort),
	}
}

func tcpRule(port int, description string) plan.Rule {
	return plan.Rule{Description: description, Protocol: plan.TCP, FirstPort: port, LastPort: port}
}

// admitRanges is openToRanges for the allow-list of a TCP port.
func admitRanges(scope providers.Scope, name string, group pulumi.StringInput, port int, ranges input.List[netip.Prefix]) ([]pulumi.Resource, error) {
	return openToRanges(scope, name, group, tcpRule(port, "Allow-list"), ranges)
}

// openToRanges makes a rule for each range, named after the range, so that editing a list touches no other entry.
func openToRanges(
	scope providers.Scope, name string, group pulumi.StringInput, ports plan.Rule, ranges input.List[netip.Prefix],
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
		args := ruleArgs(group, ports)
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
