package openstack

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	binding "github.com/hatalos/pulumi-hatalos/internal/bindings/openstack"
	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// firewall is a security group for each role. They keep Neutron's default rules, which allow all egress.
type firewall struct {
	region pulumi.StringPtrInput
	groups map[plan.Role]*binding.SecGroup
	// ingress is the further group of the pools that run the ingress add-on here, if any do.
	ingress      *binding.SecGroup
	ingressPools []*plan.Pool
	// nodeRules are the rules between nodes.
	nodeRules []pulumi.Resource
}

// newGroups makes a firewall that admits nothing yet.
func newGroups(scope providers.Scope, region pulumi.StringPtrInput, ingressPools []*plan.Pool) (f *firewall, err error) {
	newGroup := func(name string) (*binding.SecGroup, error) {
		return binding.NewSecGroup(scope.Ctx, scope.Child(name), binding.SecGroupArgs{
			Region:      region,
			Name:        pulumi.String(scope.Label + "-" + name),
			Description: pulumi.Sprintf("Talos %s nodes of %s", name, scope.Label),
			Tags:        tagList(scope.Tags),
		}, scope.Options()...)
	}
	f = &firewall{region: region, groups: map[plan.Role]*binding.SecGroup{}, ingressPools: ingressPools}
	for _, role := range []plan.Role{plan.ControlPlane, plan.Worker} {
		if f.groups[role], err = newGroup(string(role)); err != nil {
			return nil, err
		}
	}
	if len(ingressPools) > 0 {
		f.ingress, err = newGroup("ingress")
	}
	return f, err
}

// groupsOf returns the ids of the groups that filter a pool's ports.
func (f *firewall) groupsOf(pool *plan.Pool) pulumi.StringArray {
	if slices.Contains(f.ingressPools, pool) {
		return pulumi.StringArray{f.groups[pool.Role].ID(), f.ingress.ID()}
	}
	return pulumi.StringArray{f.groups[pool.Role].ID()}
}

func (f *firewall) ingressID() pulumi.StringInput {
	if f.ingress == nil {
		return nil
	}
	return f.ingress.ID()
}

// newFirewall admits the flows between nodes.
func newFirewall(scope providers.Scope, region pulumi.StringPtrInput, cluster *plan.Cluster) (*firewall, error) {
	f, err := newGroups(scope, region, cluster.Addons.Ingress.Pools)
	if err != nil {
		return nil, err
	}
	for _, family := range cluster.Network.Families() {
		for _, rule := range cluster.NodeRules() {
			created, err := f.admit(scope, scope.Child(rule.Name, strings.ToLower(string(family))), rule, binding.SecGroupRuleArgs{
				Ethertype: pulumi.String(family), RemoteGroupID: f.groups[rule.From].ID(),
			})
			if err != nil {
				return nil, err
			}
			f.nodeRules = append(f.nodeRules, created)
		}
	}
	return f, nil
}

// admitRanges opens an API on the control planes, with a rule for each range.
func (f *firewall) admitRanges(scope providers.Scope, api api, ranges input.List[netip.Prefix]) ([]pulumi.Resource, error) {
	rule := plan.Rule{
		Description: api.title + " API", To: plan.ControlPlane,
		Protocol: plan.TCP, FirstPort: api.memberPort, LastPort: api.memberPort,
	}
	return newRangeRules(scope, api.name, rule, ranges, binding.SecGroupRuleArgs{Region: f.region, SecurityGroupID: f.groups[rule.To].ID()})
}

// newRangeRules makes a rule for each range, in the region and the group that the args name.
func newRangeRules(scope providers.Scope, name string, rule plan.Rule, ranges input.List[netip.Prefix], args binding.SecGroupRuleArgs) ([]pulumi.Resource, error) {
	entries, err := providers.NameEntries(scope, name+"-from", ranges)
	if err != nil {
		return nil, err
	}
	var rules []pulumi.Resource
	for i, from := range ranges {
		args.Ethertype, args.RemoteIPPrefix = pulumi.String(plan.FamilyOf(from.V.Addr())), providers.StringOutput(from)
		created, err := newRule(scope, scope.Child(entries[i].Name), rule, args, entries[i].Aliases)
		if err != nil {
			return nil, err
		}
		rules = append(rules, created)
	}
	return rules, nil
}

// admit makes a rule. The args say where the traffic comes from, and in which family.
func (f *firewall) admit(
	scope providers.Scope, name string, rule plan.Rule, args binding.SecGroupRuleArgs,
) (pulumi.Resource, error) {
	args.Region, args.SecurityGroupID = f.region, f.groups[rule.To].ID()
	return newRule(scope, name, rule, args)
}

// newRule is admit for args that also name the region and the group.
func newRule(scope providers.Scope, name string, rule plan.Rule, args binding.SecGroupRuleArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	args.Description = pulumi.String(rule.Description)
	args.Direction = pulumi.String("ingress")
	args.Protocol = pulumi.String(rule.Protocol)
	args.PortRangeMin, args.PortRangeMax = pulumi.Int(rule.FirstPort), pulumi.Int(rule.LastPort)
	// A new description would replace the rule, and Neutron refuses the replacement as a duplicate.
	return binding.NewSecGroupRule(scope.Ctx, name, args, scope.Options(append(opts, pulumi.IgnoreChanges([]string{"description"}))...)...)
}

// withNodes returns an allow-list plus the node subnet, without repeats, which Neutron refuses. It is sorted as text,
// which is how Octavia returns it; in any other order a refresh would show a change.
func withNodes(allowed input.List[netip.Prefix], nodes input.Value[netip.Prefix]) input.List[netip.Prefix] {
	all := append(slices.Clone(allowed), nodes)
	slices.SortStableFunc(all, func(a, b input.Value[netip.Prefix]) int { return cmp.Compare(a.V.String(), b.V.String()) })
	return slices.CompactFunc(all, func(a, b input.Value[netip.Prefix]) bool { return !a.Unknown && a.V == b.V })
}
