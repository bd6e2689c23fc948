package machineconfig

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// servedPort is one that a patch opens on a node, for other nodes to call.
type servedPort struct {
	what     string
	protocol plan.Protocol
	number   int
}

// warnOfShutPorts names the rules that a pool's patches need of a cloud's security groups.
func warnOfShutPorts(problems *problem.List, cluster *plan.Cluster, pool *plan.Pool, cfg config.Provider) {
	// A shared network has no firewall, and the user's own groups may open anything.
	if !cluster.Platform.CreatesMachines || pool.Placement != nil || len(pool.SecurityGroupIDs) > 0 {
		return
	}
	openings := cluster.OpeningsTo(pool.Role)
	for _, port := range servedPorts(cfg, pool.Role) {
		if !slices.ContainsFunc(openings, func(o plan.Opening) bool { return o.Covers(port.protocol, port.number) }) {
			problems.Warnf(plan.RulesPath, `a patch turns on %s, whose port the security groups shut; add {ports: "%d", protocol: %s, sources: [nodes]}`,
				port.what, port.number, port.protocol)
		}
	}
	ownCNI := cfg.Cluster().Network().CNI().Name() != constants.FlannelCNI && !cluster.Addons.On[plan.Cilium]
	if ownCNI && !slices.ContainsFunc(openings, func(o plan.Opening) bool { return o.FromNodes }) {
		problems.Warnf(plan.RulesPath, `a patch replaces Flannel, and between nodes the security groups admit VXLAN on UDP %d only; `+
			`add your CNI's ports, such as {ports: "8472", protocol: udp, sources: [nodes]} for Cilium`, flannelPort)
	}
}

func servedPorts(cfg config.Provider, role plan.Role) (ports []servedPort) {
	if span := cfg.NetworkKubeSpanConfig(); span != nil && span.Enabled() {
		ports = append(ports, servedPort{"KubeSpan", plan.UDP, constants.KubeSpanDefaultPort})
	}
	if role != plan.ControlPlane {
		return ports
	}
	k := cfg.Cluster()
	if slices.ContainsFunc(k.ControllerManager().ExtraArgs()["bind-address"], isForOthers) {
		ports = append(ports, servedPort{"the controller manager's metrics", plan.TCP, 10257})
	}
	if slices.ContainsFunc(k.Scheduler().ExtraArgs()["bind-address"], isForOthers) {
		ports = append(ports, servedPort{"the scheduler's metrics", plan.TCP, 10259})
	}
	for text := range strings.SplitSeq(strings.Join(k.Etcd().ExtraArgs()["listen-metrics-urls"], ","), ",") {
		if listener, err := url.Parse(text); err == nil && isForOthers(listener.Hostname()) {
			ports = append(ports, servedPort{"etcd's metrics", plan.TCP, plan.ParsePort(listener.Port())})
		}
	}
	return ports
}

// isForOthers reports whether other machines can call a listener at a host.
func isForOthers(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && !address.IsLoopback()
}
