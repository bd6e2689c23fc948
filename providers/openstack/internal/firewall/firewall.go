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
	// opened has a further group for each role that access.rules name, so that no rule of those can repeat one of the package's.
	opened map[plan.Role]*binding.SecGroup
	// NodeRules are the rules between nodes.
	NodeRules []pulumi.Resource
}

// New makes a firewall that admits nothing yet but the ranges of access.rules.
func New(scope providers.Scope, region binding.Region, cluster *plan.Cluster, ingressPools []*plan.Pool) (f *Firewall, err error) {
	f = &Firewall{region: region, groups: map[plan.Role]*binding.SecGroup{}, opened: map[plan.Role]*binding.SecGroup{}, ingressPools: ingressPools}
	for _, role := range plan.Roles {
		if f.groups[role], err = f.newGroup(scope, string(role)); err != nil {
			return nil, err
		}
		if err = f.open(scope, role, cluster.OpeningsTo(role)); err != nil {
			return nil, err
		}
	}
	if len(ingressPools) > 0 {
		f.ingress, err = f.newGroup(scope, "ingress")
	}
	return f, err
}

func (f *Firewall) newGroup(scope providers.Scope, name string) (*binding.SecGroup, error) {
	return binding.NewSecGroup(scope.Ctx, scope.Child(name), binding.SecGroupArgs{
		Region:      f.region.Input(),
		Name:        pulumi.String(scope.Label + "-" + name),
		Description: pulumi.Sprintf("Talos %s nodes of %s", name, scope.Label),
		Tags:        tags.List(scope.Tags),
	}, scope.Options()...)
}

func (f *Firewall) open(scope providers.Scope, role plan.Role, openings []plan.Opening) (err error) {
	if len(openings) == 0 {
		return nil
	}
	if f.opened[role], err = f.newGroup(scope, string(role)+"-rules"); err != nil {
		return err
	}
	for _, o := range openings {
		args := binding.SecGroupRuleArgs{Region: f.region.Input(), SecurityGroupID: f.opened[role].ID()}
		if _, err := NewRangeRules(scope, o.Name, o.Rule, o.Ranges, args); err != nil {
			return err
		}
	}
	return nil
}

// GroupsOf returns the ids of the groups that filter a pool's ports.
func (f *Firewall) GroupsOf(pool *plan.Pool) pulumi.StringArray {
	ids := pulumi.StringArray{f.groups[pool.Role].ID()}
	if slices.Contains(f.ingressPools, pool) {
		ids = append(ids, f.ingress.ID())
	}
	if opened := f.opened[pool.Role]; opened != nil {
		ids = append(ids, opened.ID())
	}
	return append(ids, providers.StringArray(pool.SecurityGroupIDs)...)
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

// NewBetweenNodes makes a firewall that also admits the flows between nodes.
func NewBetweenNodes(scope providers.Scope, region binding.Region, cluster *plan.Cluster) (*Firewall, error) {
	f, err := New(scope, region, cluster, cluster.Addons.Ingress.Pools)
	if err != nil {
		return nil, err
	}
	if err := f.admitNodes(scope, cluster, f.groups, cluster.NodeRules()); err != nil {
		return nil, err
	}
	return f, f.admitNodes(scope, cluster, f.opened, cluster.OpenedNodeRules())
}

func (f *Firewall) admitNodes(scope providers.Scope, cluster *plan.Cluster, groups map[plan.Role]*binding.SecGroup, rules []plan.Rule) error {
	for _, family := range cluster.Network.Families() {
		for _, rule := range rules {
			created, err := NewRule(scope, scope.Child(rule.Name, strings.ToLower(string(family))), rule, binding.SecGroupRuleArgs{
				Region: f.region.Input(), SecurityGroupID: groups[rule.To].ID(),
				Ethertype: pulumi.String(family), RemoteGroupID: f.groups[rule.From].ID(),
			})
			if err != nil {
				return err
			}
			f.NodeRules = append(f.NodeRules, created)
		}
	}
	return nil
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
