package plan

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// DriverPath is the property that picks a balancer's driver.
const DriverPath = "endpoint.octaviaProvider"

// BuildEndpoint checks an endpoint, in a cluster or on its own.
func BuildEndpoint(problems *problem.List, req EndpointRequest, platform Platform) Endpoint {
	e := Endpoint{
		ExtraSANs:      parseList(problems, "endpoint.extraSans", req.ExtraSANs, parseSAN),
		KubernetesPort: cmp.Or(req.KubernetesPort, KubernetesPort),
		Public:         platform.CreatesMachines,
		Access: Access{
			Kubernetes: parseAllowList(problems, "access.kubernetesCidrs", req.KubernetesCIDRs),
			Talos:      parseAllowList(problems, "access.talosCidrs", req.TalosCIDRs),
		},
	}
	if req.Public != nil {
		e.Public = *req.Public
	}
	if input.Given(req.VIP) {
		e.VIP, _ = ParseValue(problems, "endpoint.vip", req.VIP, ParseAddress)
	}
	if input.Given(req.DNSName) {
		e.DNSName, _ = ParseValue(problems, "endpoint.dnsName", req.DNSName, parseDNSName)
	}
	if len(platform.Kinds) == 0 {
		return e // no platform was chosen, which is reported already
	}
	if e.Kind = parseChoice(problems, "endpoint.kind", req.Kind, " on "+platform.Name, platform.Kinds, platform.Kinds[0]); problems.Has("endpoint.kind") {
		return e
	}

	e.checkAddress(problems, req)
	e.checkPort(problems)
	if platform.CreatesMachines {
		e.checkAccess(problems)
	}
	e.chooseDriver(problems, req.Driver, platform.Drivers)
	e.chooseVia(problems, req)
	return e
}

func (e *Endpoint) checkAddress(problems *problem.List, req EndpointRequest) {
	if !e.Kind.TakesVIP && input.Given(req.VIP) {
		problems.Addf("endpoint.vip", "kind %s has no VIP; remove it, or change endpoint.kind", e.Kind)
	}
	if e.Kind.Named && !input.Given(req.DNSName) {
		problems.Addf("endpoint.dnsName", "kind dns requires it; give a name that resolves to the control planes")
	}
}

func (e *Endpoint) checkPort(problems *problem.List) {
	const path = "endpoint.kubernetesPort"
	switch {
	case e.KubernetesPort < 1 || e.KubernetesPort > math.MaxUint16:
		problems.Addf(path, "%d is not a port; use one like 443 or 6443", e.KubernetesPort)
	case e.KubernetesPort == TalosPort:
		problems.Addf(path, "%d is the Talos API's port, and the two APIs never share one; use 443 or 6443", TalosPort)
	case e.Kind.Shared && e.KubernetesPort != KubernetesPort:
		problems.Addf(path, "a VIP does not translate ports, so the API is on %d; remove it", KubernetesPort)
	default:
		return
	}
	e.KubernetesPort = KubernetesPort
}

func (e *Endpoint) checkAccess(problems *problem.List) {
	require := func(path string, list input.List[netip.Prefix]) {
		if e.Public && len(list) == 0 && !problems.Has(path) {
			problems.Addf(path, "a public endpoint requires it; list the ranges that may connect, the machine that runs Pulumi among them "+
				"(0.0.0.0/0 admits everyone), or set endpoint.public to false")
		}
	}
	require("access.kubernetesCidrs", e.Access.Kubernetes)
	require("access.talosCidrs", e.Access.Talos)
}

func (e *Endpoint) chooseDriver(problems *problem.List, typed string, drivers []string) {
	if e.Kind.Balanced && len(drivers) > 0 {
		e.Driver = parseChoice(problems, DriverPath, typed, "", drivers, drivers[0])
	} else if strings.TrimSpace(typed) != "" {
		problems.Addf(DriverPath, "kind %s has no provider to choose; remove it", e.Kind)
	}
}

func (e *Endpoint) chooseVia(problems *problem.List, req EndpointRequest) {
	ways, where := []Via{Direct}, " for kind "+e.Kind.Name
	switch {
	case e.Kind.Lends && e.Public:
		ways = []Via{Handover, LoadBalancer, Direct}
	case e.Kind.Lends:
		ways, where = []Via{LoadBalancer, Direct}, " without a floating IP"
	case e.Kind.Balanced:
		ways = []Via{LoadBalancer, Direct}
	case e.Kind.Shared:
		where += " (the VIP exists only while etcd is healthy, so it is never a Talos endpoint)"
	}
	e.BootstrapVia = parseChoice(problems, "endpoint.bootstrapVia", req.BootstrapVia, where, ways, ways[0])
}

func parseAllowList(problems *problem.List, path string, typed input.List[string]) input.List[netip.Prefix] {
	for i, entry := range typed {
		if address, err := netip.ParseAddr(strings.TrimSpace(entry.V)); err == nil && address.IsUnspecified() {
			problems.Addf(problem.Index(path, i), "%s alone admits nobody; write %[1]s/0 to admit everyone", address)
		}
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(entry.V)); err == nil && looksCutShort(prefix) {
			admitted := "a large part of the internet"
			if prefix.Bits() == 0 {
				admitted = "everyone"
			}
			problems.Addf(problem.Index(path, i), "%s would admit %s; correct its length, or write the range's first address if you mean that", entry, admitted)
		}
	}
	list := parseList(problems, path, typed, parseRange)
	slices.SortStableFunc(list, func(a, b input.Value[netip.Prefix]) int {
		switch {
		case a.Unknown == b.Unknown:
			return a.V.Compare(b.V)
		case a.Unknown:
			return 1
		default:
			return -1
		}
	})
	return list
}

// looksCutShort is true of a host's address with a length that has lost a digit, as /3 for /32 or /12 for /128.
func looksCutShort(prefix netip.Prefix) bool {
	shortest := 16
	if prefix.Addr().Is4() {
		shortest = 8
	}
	return prefix.Bits() < shortest && prefix != prefix.Masked()
}
