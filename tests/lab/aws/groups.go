package aws

import (
	"errors"
	"net/netip"
	"reflect"
	"slices"

	"github.com/hatalos/pulumi-hatalos/tests/lab/fabric"
)

// guarded is a port behind security groups.
type guarded struct {
	port      *fabric.Port
	groups    []string
	addresses []netip.Addr
	filter    *fabric.Filter
}

func (c *Cloud) guardedPorts() []*guarded {
	var ports []*guarded
	for _, i := range c.instances {
		ports = append(ports, &i.guarded)
	}
	for _, b := range c.balancers {
		ports = append(ports, &b.guarded)
	}
	return ports
}

func (c *Cloud) realiseGroups() (err error) {
	ports := c.guardedPorts()
	members := map[string][]netip.Addr{}
	for _, g := range ports {
		for _, group := range g.groups {
			members[group] = append(members[group], g.addresses...)
			slices.SortFunc(members[group], netip.Addr.Compare)
		}
	}
	for _, g := range ports {
		if filter := c.filterFor(g.groups, members); !reflect.DeepEqual(filter, g.filter) {
			g.filter, err = filter, errors.Join(err, g.port.SetFilter(filter))
		}
	}
	return err
}

// filterFor joins the rules of some groups. Only an NLB can have no group, and then it filters nothing.
func (c *Cloud) filterFor(groups []string, members map[string][]netip.Addr) *fabric.Filter {
	if len(groups) == 0 {
		return nil
	}
	filter := &fabric.Filter{}
	for _, group := range c.ec2.Groups {
		if slices.Contains(groups, group.ID) {
			filter.Ingress = append(filter.Ingress, rulesOf(group.Ingress, members)...)
			filter.Egress = append(filter.Egress, rulesOf(group.Egress, members)...)
		}
	}
	return filter
}

func rulesOf(permissions []permission, members map[string][]netip.Addr) []fabric.Rule {
	var rules []fabric.Rule
	for _, p := range permissions {
		rule := fabric.Rule{Remote: slices.Concat(p.Ranges, p.IPv6Ranges)}
		if p.Protocol != "-1" {
			rule.Protocol = p.Protocol
		}
		if p.Protocol == "tcp" || p.Protocol == "udp" {
			rule.FromPort, rule.ToPort = uint16(p.FromPort), uint16(p.ToPort)
		}
		for _, group := range p.Groups {
			for _, address := range members[group] {
				rule.Remote = append(rule.Remote, single(address))
			}
		}
		rules = append(rules, rule)
	}
	return rules
}
