package plan

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// MemberRequest is one of the user's own control planes, as typed.
type MemberRequest struct {
	Name    string
	Address input.Value[string]
}

// BuildLoneEndpoint checks an endpoint over the user's own machines, where nothing is bootstrapped.
func BuildLoneEndpoint(problems *problem.List, req EndpointRequest, platform Platform) Endpoint {
	e := BuildEndpoint(problems, req, platform)
	if e.BootstrapVia == Handover {
		if strings.EqualFold(strings.TrimSpace(req.BootstrapVia), string(Handover)) {
			problems.Addf("endpoint.bootstrapVia", "handover waits for a bootstrap, which only HATalosCluster does; use loadBalancer or direct")
		}
		e.BootstrapVia = LoadBalancer
	}
	if e.VIP.V.IsValid() {
		CheckHostAddress(problems, "endpoint.vip", e.VIP, platform.ExistingNodeRanges)
	}
	return e
}

// CheckMembers returns the key that names each member's resources.
func CheckMembers(problems *problem.List, members []MemberRequest, endpoint Endpoint) []string {
	if len(members) == 0 {
		problems.Addf("members", "it is required; list the control planes, each with a name and an address")
	}
	keys, addresses := make([]string, len(members)), make([]netip.Addr, len(members))
	for i, member := range members {
		path := problem.Index("members", i)
		keys[i] = strings.ToLower(strings.TrimSpace(member.Name))
		if !IsDNSLabel(keys[i]) {
			problems.Addf(path+".name", "%q is not a name like cp-1; %s", member.Name, LabelRule)
		} else if other := slices.Index(keys[:i], keys[i]); other >= 0 {
			problems.Addf(path+".name", "%q is also the name of members[%d]; give each its own", keys[i], other)
		}

		address, _ := ParseValue(problems, path+".address", member.Address, ParseAddress)
		if addresses[i] = address.V; !address.V.IsValid() {
			continue
		}
		if other := slices.Index(addresses[:i], address.V); other >= 0 {
			problems.Addf(path+".address", "%s is also at members[%d]; give each its own", address, other)
		}
		if address.V == endpoint.VIP.V {
			problems.Addf("endpoint.vip", "%s is the address of %s; pick one that no machine uses", endpoint.VIP, path)
		}
	}
	return keys
}
