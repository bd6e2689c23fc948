package fabric

import (
	"fmt"
	"net/netip"
	"strings"
)

// Filter is a port's security group. It silently drops whatever no rule allows, except packets of a connection that
// was allowed when it began, and neighbour discovery.
type Filter struct {
	// Ingress is traffic towards the card in the port, and Egress traffic from it.
	Ingress, Egress []Rule
	// Sources, unless empty, are the only addresses that the card may send from or claim by ARP.
	Sources []netip.Prefix
}

// Rule allows some traffic.
type Rule struct {
	// Protocol is tcp, udp, icmp, ipv6-icmp or a number; empty means any.
	Protocol string
	// FromPort and ToPort bound the destination port of TCP or UDP; a zero ToPort means any.
	FromPort, ToPort uint16
	// Remote holds the other end. A rule with none allows nothing, as a reference to an empty group does.
	Remote []netip.Prefix
}

// Anywhere returns every address of both families, for [Rule.Remote].
func Anywhere() []netip.Prefix {
	return []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
}

// SetFilter replaces the port's filter. Nil lets everything pass.
func (p *Port) SetFilter(filter *Filter) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = ""
	sources := ""
	if filter != nil {
		p.rules = fmt.Sprintf("chain ingress {\n%s}\nchain egress {\n%s}",
			ruleChain(filter.Ingress, "saddr"), ruleChain(filter.Egress, "daddr"))
		sources = sourceChain(filter.Sources)
	}
	err := p.ns.SetTable("bridge "+p.link, fmt.Sprintf(`
chain sources {
%s}
chain arriving {
	type filter hook prerouting priority 0
	iifname %q jump sources
}`, sources, p.link))
	if err != nil || p.host == nil {
		return err
	}
	return p.applyRules()
}

// applyRules enforces the rules in the card's host, because many kernels cannot track connections on a bridge. They
// see packets as they are on the wire: before destination NAT, and after source NAT.
func (p *Port) applyRules() error {
	if p.rules == "" {
		return p.host.SetTable("inet "+p.link, "")
	}
	return p.host.SetTable("inet "+p.link, fmt.Sprintf(`
%s
chain arriving {
	type filter hook prerouting priority -150
	iifname %[2]q jump ingress
}
chain leaving {
	type filter hook postrouting priority 150
	oifname %[2]q jump egress
}`, p.rules, p.card))
}

func sourceChain(sources []netip.Prefix) string {
	if len(sources) == 0 {
		return ""
	}
	var chain strings.Builder
	chain.WriteString("ip6 saddr fe80::/10 return\n")
	for _, source := range sources {
		fmt.Fprintf(&chain, "%s saddr %s return\n", family(source), source.Masked())
		if source.Addr().Is4() {
			fmt.Fprintf(&chain, "arp saddr ip %s return\n", source.Masked())
		}
	}
	return chain.String() + "drop\n"
}

func ruleChain(rules []Rule, remoteField string) string {
	var chain strings.Builder
	chain.WriteString("icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } return\n")
	chain.WriteString("ct state established,related return\n")
	for _, rule := range rules {
		match := ""
		if rule.Protocol != "" {
			match = "meta l4proto " + rule.Protocol
		}
		if rule.ToPort != 0 {
			match += fmt.Sprintf(" th dport >= %d th dport <= %d", rule.FromPort, rule.ToPort)
		}
		for _, remote := range rule.Remote {
			fmt.Fprintf(&chain, "%s %s %s %s return\n", family(remote), remoteField, remote.Masked(), match)
		}
	}
	return chain.String() + "drop\n"
}

func family(prefix netip.Prefix) string {
	if prefix.Addr().Is4() {
		return "ip"
	}
	return "ip6"
}
