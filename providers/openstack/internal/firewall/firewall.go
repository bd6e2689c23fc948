// Package firewall makes the security groups of one region, and their rules.
package firewall

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/providers"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/binding"
	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/tags"
)

// Firewall is a security group for each role. They keep Neutron's default rules, which allow all egress.
type Firewall struct {
	region binding.Region
	groups map[plan.Role]*binding.SecGroup
	// ingress is the further group of the pools that run the ingress add-on here, if any do.
	ingress      *binding.SecGroup
	ingressPools []*plan.Pool
	// NodeRules are the rules between nodes.
	NodeRules []pulumi.Resource
}

// New makes a firewall that admits nothing yet.
func New(scope providers.Scope, region binding.Region, ingressPools []*plan.Pool) (f *Firewall, err error) {
	newGroup := func(name string) (*binding.SecGroup, error) {
		return binding.NewSecGroup(scope.Ctx, scope.Child(name), binding.SecGroupArgs{
			Region:      region.Input(),
			Name:        pulumi.String(scope.Label + "-" + name),
			Description: pulumi.Sprintf("Talos %s nodes of %s", name, scope.Label),
			Tags:        tags.List(scope.Tags),
		}, scope.Options()...)
	}
	f = &Firewall{region: region, groups: map[plan.Role]*binding.SecGroup{}, ingressPools: ingressPools}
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

// GroupsOf returns the ids of the groups that filter a pool's ports.
func (f *Firewall) GroupsOf(pool *plan.Pool) pulumi.StringArray {
	if slices.Contains(f.ingressPools, pool) {
		return pulumi.StringArray{f.groups[pool.Role].ID(), f.ingress.ID()}
	}
	return pulumi.StringArray{f.groups[pool.Role].ID()}
}

// Group returns the group of a role.
func (f *Firewall) Group(role plan.Role) *binding.SecGroup { return f.groups[role] }

// IngressID is the id of the ingress add-on's group, or nil.
func (f *Firewall) IngressID() pulumi.StringInput {
	if f.ingress == nil {
		return nil
	}
	return f.ingress.ID()
}

// NewBetweenNodes makes a firewall that admits the flows between nodes.
func NewBetweenNodes(scope providers.Scope, region binding.Region, cluster *plan.Cluster) (*Firewall, error) {
	f, err := New(scope, region, cluster.Addons.Ingress.Pools)
	if err != nil {
		return nil, err
	}
	for _, family := range cluster.Network.Families() {
		for _, rule := range cluster.NodeRules() {
			created, err := NewRule(scope, scope.Child(rule.Name, strings.ToLower(string(family))), rule, binding.SecGroupRuleArgs{
				Region: region.Input(), SecurityGroupID: f.groups[rule.To].ID(),
				Ethertype: pulumi.String(family), RemoteGroupID: f.groups[rule.From].ID(),
			})
			if err != nil {
				return nil, err
			}
			f.NodeRules = append(f.NodeRules, created)
		}
	}
	return f, nil
}

// AdmitRanges opens an API on the control planes, with a rule for each range.
func (f *Firewall) AdmitRanges(scope providers.Scope, api API, ranges input.List[netip.Prefix]) ([]pulumi.Resource, error) {
	rule := plan.Rule{
		Description: api.Title + " API", To: plan.ControlPlane,
		Protocol: plan.TCP, FirstPort: api.MemberPort, LastPort: api.MemberPort,
	}
	return NewRangeRules(scope, api.Name, rule, ranges, binding.SecGroupRuleArgs{Region: f.region.Input(), SecurityGroupID: f.groups[rule.To].ID()})
}

// NewRangeRules makes a rule for each range, in the region and the group that the args name.
func NewRangeRules(scope providers.Scope, name string, rule plan.Rule, ranges input.List[netip.Prefix], args binding.SecGroupRuleArgs) ([]pulumi.Resource, error) {
	entries, err := providers.NameEntries(scope, name+"-from", ranges)
	if err != nil {
		return nil, err
	}
	var rules []pulumi.Resource
	for i, from := range ranges {
		args.Ethertype, args.RemoteIPPrefix = pulumi.String(plan.FamilyOf(from.V.Addr())), providers.StringOutput(from)
		created, err := NewRule(scope, scope.Child(entries[i].Name), rule, args, entries[i].Aliases)
		if err != nil {
			return nil, err
		}
		rules = append(rules, created)
	}
	return rules, nil
}

// NewRule makes a rule. The args name its region and its group, and say where the traffic comes from and in which family.
func NewRule(scope providers.Scope, name string, rule plan.Rule, args binding.SecGroupRuleArgs, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	args.Description = pulumi.String(rule.Description)
	args.Direction = pulumi.String("ingress")
	args.Protocol = pulumi.String(rule.Protocol)
	args.PortRangeMin, args.PortRangeMax = pulumi.Int(rule.FirstPort), pulumi.Int(rule.LastPort)
	// A new description would replace the rule, and Neutron refuses the replacement as a duplicate.
	return binding.NewSecGroupRule(scope.Ctx, name, args, scope.Options(append(opts, pulumi.IgnoreChanges([]string{"description"}))...)...)
}

// WithNodes returns an allow-list plus the node subnet, without repeats, which Neutron refuses. It is sorted as text,
// which is how Octavia returns it; in any other order a refresh would show a change.
func WithNodes(allowed input.List[netip.Prefix], nodes input.Value[netip.Prefix]) input.List[netip.Prefix] {
	all := append(slices.Clone(allowed), nodes)
	slices.SortStableFunc(all, func(a, b input.Value[netip.Prefix]) int { return cmp.Compare(a.V.String(), b.V.String()) })
	return slices.CompactFunc(all, func(a, b input.Value[netip.Prefix]) bool { return !a.Unknown && a.V == b.V })
}
