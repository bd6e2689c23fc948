package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// RulesPath is the property that opens further ports.
const RulesPath = "access.rules"

// fromNodes stands among a rule's sources for every node of the cluster.
const fromNodes = "nodes"

// RuleRequest is an entry of access.rules as the user typed it.
type RuleRequest struct {
	Ports, Protocol, To string
	Sources             input.List[string]
}

// Opening is all that access.rules admit to one range of ports on the nodes of one role. Its Rule has no From.
type Opening struct {
	Rule
	FromNodes bool
	// Ranges has no repeats, which a cloud would refuse.
	Ranges input.List[netip.Prefix]
}

// Covers reports whether the rule is for a port.
func (r Rule) Covers(protocol Protocol, port int) bool {
	return r.Protocol == protocol && r.FirstPort <= port && port <= r.LastPort
}

// OpeningsTo returns the openings of a role.
func (c *Cluster) OpeningsTo(role Role) []Opening {
	return slices.DeleteFunc(slices.Clone(c.Openings), func(o Opening) bool { return o.To != role })
}

// OpenedNodeRules returns the flows between nodes that access.rules add.
func (c *Cluster) OpenedNodeRules() (rules []Rule) {
	for _, o := range c.Openings {
		for _, from := range Roles {
			if rule := o.Rule; o.FromNodes {
				rule.Name, rule.From = rule.Name+"-from-"+string(from), from
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func (c *Cluster) buildOpenings(problems *problem.List, rules []RuleRequest) {
	if len(rules) > 0 && c.Platform.Name != "" && !c.Platform.CreatesMachines {
		problems.Addf(RulesPath, "%s has no security groups, so the package shuts no port; remove it", c.Platform.Name)
		return
	}
	for i, typed := range rules {
		path := problem.Index(RulesPath, i)
		opening := parseOpening(problems, path, typed)
		to := parseChoice(problems, path+".to", typed.To, "", []string{fromNodes, "controlPlanes", "workers"}, fromNodes)
		for _, role := range map[string][]Role{fromNodes: Roles, "controlPlanes": {ControlPlane}, "workers": {Worker}}[to] {
			opening.To = role
			if opening.checkReach(problems, path); !problems.Has(path) {
				c.addOpening(opening)
			}
		}
	}
}

func parseOpening(problems *problem.List, path string, typed RuleRequest) Opening {
	o := Opening{Rule: Rule{Description: RulesPath}}
	o.Protocol = parseChoice(problems, path+".protocol", typed.Protocol, "", []Protocol{TCP, UDP}, TCP)
	first, last, isRange := strings.Cut(typed.Ports, "-")
	if !isRange {
		last = first
	}
	if o.FirstPort, o.LastPort = ParsePort(first), ParsePort(last); o.FirstPort == 0 || o.LastPort < o.FirstPort {
		problems.Addf(path+".ports", "%q is not a port or a range of ports; write one like 9100 or 30000-32767", typed.Ports)
	}

	ranges := slices.Clone(typed.Sources)
	for i, source := range ranges {
		if strings.EqualFold(source.V, fromNodes) {
			o.FromNodes, ranges[i].V = true, "" // A blank is passed over, and the others keep their places in messages.
		}
	}
	if o.Ranges = parseAllowList(problems, path+".sources", ranges); !o.FromNodes && len(o.Ranges) == 0 && !problems.Has(path+".sources") {
		problems.Addf(path+".sources", "it is required; list the ranges that may connect, or write %s for the cluster's own", fromNodes)
	}
	return o
}

// ParsePort returns zero for anything but a port.
func ParsePort(text string) int {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// checkReach keeps a wide range of ports from undoing the allow-lists unseen.
func (o Opening) checkReach(problems *problem.List, path string) {
	for _, guarded := range []struct {
		port       int
		on         []Role
		what, list string
	}{
		{KubernetesPort, []Role{ControlPlane}, "the Kubernetes API", "access.kubernetesCidrs"},
		{TalosPort, Roles, "the Talos API", "access.talosCidrs"},
	} {
		if len(o.Ranges) > 0 && o.Covers(TCP, guarded.port) && slices.Contains(guarded.on, o.To) {
			problems.Addf(path+".ports", "it would open %s past %s; leave out port %d", guarded.what, guarded.list, guarded.port)
		}
	}
}

// addOpening names an opening after its ports, so that editing the list touches no other entry.
func (c *Cluster) addOpening(o Opening) {
	o.Name = fmt.Sprintf("rule-%s-%d-%d-to-%s", o.Protocol, o.FirstPort, o.LastPort, o.To)
	i := slices.IndexFunc(c.Openings, func(other Opening) bool { return other.Name == o.Name })
	if i < 0 {
		i, c.Openings = len(c.Openings), append(c.Openings, Opening{Rule: o.Rule})
	}
	merged := &c.Openings[i]
	merged.FromNodes = merged.FromNodes || o.FromNodes
	for _, source := range o.Ranges {
		if source.Unknown || !slices.Contains(merged.Ranges.Known(), source.V) {
			merged.Ranges = append(merged.Ranges, source)
		}
	}
}
