package machineconfig

import (
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// neededPort is one that a node's own firewall must leave open.
type neededPort struct {
	what     string
	protocol nethelpers.Protocol
	number   uint16
	// from is the role of the nodes that call it. It is empty where the callers' addresses are not known.
	from plan.Role
	// optional says that a deployment succeeds without it.
	optional bool
}

const flannelPort = 4789

func neededPorts(cfg config.Provider, node Node) []neededPort {
	const tcp = nethelpers.ProtocolTCP
	ports := []neededPort{
		{"the Talos API, through which a later deployment would undo this", tcp, plan.TalosPort, "", false},
		{"the kubelet, which serves logs and exec", tcp, constants.KubeletPort, plan.ControlPlane, true},
	}
	if cfg.Cluster().Network().CNI().Name() == constants.FlannelCNI {
		ports = append(ports, neededPort{"Flannel, which carries the pods' traffic", nethelpers.ProtocolUDP, flannelPort, plan.Worker, true})
	}
	if node.Plan.Pool.Role == plan.Worker {
		return ports
	}
	return append(ports,
		neededPort{"the Kubernetes API", tcp, plan.KubernetesPort, "", false},
		neededPort{"trustd, from which workers get their certificates", tcp, constants.TrustdPort, plan.Worker, false},
		neededPort{"etcd's clients", tcp, constants.EtcdClientPort, plan.ControlPlane, false},
		neededPort{"etcd's peers", tcp, constants.EtcdPeerPort, plan.ControlPlane, false})
}

// portsShut finds what the node's own firewall would cut off.
func (c Cluster) portsShut(cfg config.Provider, node Node) (found []fault) {
	firewall := cfg.NetworkRules()
	if firewall.DefaultAction() != nethelpers.DefaultActionBlock && len(firewall.Rules()) == 0 {
		return nil
	}
	for _, port := range neededPorts(cfg, node) {
		shutOut := func(caller plan.Node) bool {
			return caller.Pool.Role == port.from && caller.Hostname != node.Plan.Hostname && !admits(firewall, port, orZero(caller.Machine).Address.V)
		}
		if port.from == "" && !admits(firewall, port, netip.Addr{}) || slices.ContainsFunc(c.Plan.Nodes, shutOut) {
			shut := faultf("the node's firewall would shut %s port %d, for %s; admit its callers in a NetworkRuleConfig", port.protocol, port.number, port.what)
			shut.warning = port.optional
			found = append(found, shut)
		}
	}
	return found
}

// admits follows Talos: by default each rule drops whom it does not list, and under "block" any rule admits whom it lists.
// An invalid address stands for one that the rules list.
func admits(firewall talosconfig.NetworkRuleConfig, port neededPort, from netip.Addr) bool {
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(from) }
	covers := func(ports [2]uint16) bool { return ports[0] <= port.number && port.number <= ports[1] }
	some, all := false, true
	for _, rule := range firewall.Rules() {
		if rule.Protocol() == port.protocol && slices.ContainsFunc(rule.PortRanges(), covers) {
			lists := !from.IsValid() || slices.ContainsFunc(rule.Subnets(), holds) && !slices.ContainsFunc(rule.ExceptSubnets(), holds)
			some, all = some || lists, all && lists
		}
	}
	if firewall.DefaultAction() == nethelpers.DefaultActionBlock {
		return some
	}
	return all
}
