package plan

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// OtherIngressModes ends the refusal of mode vip on a network that cannot carry it.
const OtherIngressModes = "use mode nodeAddresses, or mode external behind a balancer of your own"

// IngressRequest is a control-plane ingress as the user wrote it.
type IngressRequest struct {
	Handle                       input.Value[string]
	Mode                         string
	Address, DNSName, FloatingIP input.Value[string]
	ExtraSANs, AllowedCIDRs      input.List[string]
	Public                       bool
	Port, HostPort               int
	ClassName, MetalLBNamespace  string
	Timeout                      string
	TLS                          IngressTLSRequest
}

// controlPlanePorts are taken on every control plane. A pod's host port would capture their traffic.
var controlPlanePorts = map[int]string{
	2379: "etcd", 2380: "etcd", KubernetesPort: "kube-apiserver", 7445: "KubePrism", gossipPort: "MetalLB",
	10250: "the kubelet", TalosPort: "the Talos API", 50001: "trustd",
}

// BuildIngress checks what holds on every platform. The platform then checks the rest.
func BuildIngress(problems *problem.List, req IngressRequest) *ControlPlaneIngress {
	i := &ControlPlaneIngress{
		Cluster:          ParseHandle(problems, req.Handle),
		Mode:             parseChoice(problems, "mode", req.Mode, "", []IngressMode{IngressVIP, IngressNodeAddresses, IngressExternal}, ""),
		ExtraSANs:        parseList(problems, "extraSans", req.ExtraSANs, parseSAN),
		Allowed:          parseAllowList(problems, "allowedCidrs", req.AllowedCIDRs),
		ClassName:        cmp.Or(parseObjectName(problems, "className", req.ClassName), "control-plane"),
		MetalLBNamespace: parseObjectName(problems, "metallbNamespace", req.MetalLBNamespace),
		Timeout:          parseDuration(problems, "timeout", req.Timeout, 10*time.Minute),
	}
	if i.Mode == "" && !problems.Has("mode") {
		problems.Addf("mode", "it is required; use vip, nodeAddresses or external")
	}
	if len(i.Allowed) == 0 && !problems.Has("allowedCidrs") {
		problems.Addf("allowedCidrs", "it is required; list the ranges that may connect (0.0.0.0/0 admits everyone)")
	}
	if input.Given(req.DNSName) {
		i.DNSName, _ = ParseValue(problems, "dnsName", req.DNSName, parseDNSName)
	}
	i.readAddress(problems, req)
	i.readVIPSettings(problems, req)
	i.readPorts(problems, req)
	i.TLS = buildIngressTLS(problems, req.TLS)
	return i
}

func (i *ControlPlaneIngress) readAddress(problems *problem.List, req IngressRequest) {
	given, named := input.Given(req.Address), input.Given(req.DNSName)
	switch {
	case i.Mode == IngressVIP && given:
		i.VIP, _ = ParseValue(problems, "address", req.Address, ParseAddress)
	case i.Mode == IngressExternal && given:
		i.Balancer, _ = ParseValue(problems, "address", req.Address, parseBalancerHost)
	case i.Mode == IngressExternal && !named:
		problems.Addf("address", "mode external requires it or dnsName; give the address or name of your balancer")
	case i.Mode == IngressNodeAddresses && given:
		problems.Addf("address", "mode nodeAddresses serves on the control planes' own addresses; remove it")
	case i.Mode == IngressNodeAddresses && !named:
		problems.Warnf("dnsName", "without it the output url is empty, since every address here belongs to one node; "+
			"give a name that you point at the output addresses")
	}
}

func (i *ControlPlaneIngress) readVIPSettings(problems *problem.List, req IngressRequest) {
	if i.Mode == IngressVIP {
		i.Public = req.Public || input.Given(req.FloatingIP)
		if input.Given(req.FloatingIP) {
			i.FloatingIP, _ = ParseValue(problems, "floatingIp", req.FloatingIP, ParseAddress)
		}
		return
	}
	const reason = "it puts a floating IP on the VIP, and mode %s has no VIP; remove it"
	if i.Mode != "" && req.Public {
		problems.Addf("public", reason+". Control planes get public addresses from their pool's own public", i.Mode)
	}
	if i.Mode != "" && input.Given(req.FloatingIP) {
		problems.Addf("floatingIp", reason, i.Mode)
	}
}

func (i *ControlPlaneIngress) readPorts(problems *problem.List, req IngressRequest) {
	i.Port = cmp.Or(req.Port, HTTPSPort)
	i.HostPort = cmp.Or(req.HostPort, i.Port)
	hostPath := "port"
	if req.HostPort != 0 {
		hostPath = "hostPort"
	}
	const notAPort = "%d is not a port; use one like 443 or 8443"
	switch {
	case i.Port < 1 || i.Port > math.MaxUint16:
		problems.Addf("port", notAPort, i.Port)
	case i.HostPort < 1 || i.HostPort > math.MaxUint16:
		problems.Addf("hostPort", notAPort, i.HostPort)
	case i.HostPort != i.Port && i.Mode != IngressExternal && i.Mode != "":
		problems.Addf("hostPort", "only a balancer can translate ports, and mode %s has none; remove it, and set port", i.Mode)
	case controlPlanePorts[i.HostPort] != "":
		problems.Addf(hostPath, "%d belongs to %s on the control planes; use one like 443 or 8443", i.HostPort, controlPlanePorts[i.HostPort])
	case slices.Contains(i.Cluster.AddonPorts, i.HostPort):
		problems.Addf(hostPath, "addons.ingress serves the public at %d on the control planes; use another port, like 8443, or add workers", i.HostPort)
	}
}

func parseBalancerHost(text string) (string, error) {
	if address, err := ParseAddress(text); err == nil {
		return address.String(), nil
	}
	name, err := parseDNSName(text)
	if err != nil {
		return "", errors.New("is not an address or a DNS name; write one like 203.0.113.10, with no scheme, port or path")
	}
	return name, nil
}

func parseObjectName(problems *problem.List, path, typed string) string {
	name := strings.ToLower(strings.TrimSpace(typed))
	if name != "" && !IsDNSLabel(name) {
		problems.Addf(path, "%q cannot name a Kubernetes object; %s, %d at most", typed, LabelRule, maxLabelLength)
	}
	return name
}
