package addons

import (
	"net/netip"
	"slices"
	"strconv"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// kubePrismHost is where each node offers the Kubernetes API before any Service works.
const kubePrismHost = "localhost"

func cilium(c *plan.Cluster) Addon {
	pods := c.Network.Pods.Known()
	ipv6 := slices.ContainsFunc(pods, func(p netip.Prefix) bool { return p.Addr().Is6() })
	ipv4 := !ipv6 || len(pods) > 1
	values := fields{
		"ipam": fields{"mode": "kubernetes"},
		"ipv4": fields{"enabled": ipv4},
		"ipv6": fields{"enabled": ipv6},
		"k8s":  fields{"requireIPv4PodCIDR": ipv4, "requireIPv6PodCIDR": ipv6},

		"kubeProxyReplacement": true,
		"k8sServiceHost":       kubePrismHost,
		"k8sServicePort":       constants.DefaultKubePrismPort,

		// Talos mounts the cgroups itself, and lets no pod load a kernel module.
		"cgroup": fields{"autoMount": fields{"enabled": false}, "hostRoot": "/sys/fs/cgroup"},
		"securityContext": fields{"capabilities": fields{
			"ciliumAgent": []string{
				"CHOWN", "KILL", "NET_ADMIN", "NET_RAW", "IPC_LOCK", "SYS_ADMIN", "SYS_RESOURCE", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID",
			},
			"cleanCiliumState": []string{"NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"},
		}},

		// Without these, new values reach the ConfigMap and not the pods.
		"rollOutCiliumPods": true,
		"envoy":             fields{"rollOutPods": true},
		"operator":          ciliumOperator(c),
	}
	if !ipv4 {
		values["underlayProtocol"] = "ipv6"
	}
	return Addon{Foundation: true, Parts: []Part{ciliumChart.Release(c, metav1.NamespaceSystem, "cilium", values)}}
}

// ciliumOperator must run before any node is Ready. Two of it refuse to share a node.
func ciliumOperator(c *plan.Cluster) fields {
	tolerations := TolerateControlPlanes(c)
	// A list takes the place of the chart's, which has these.
	for _, key := range []string{"node.kubernetes.io/not-ready", "node.cloudprovider.kubernetes.io/uninitialized", "node.cilium.io/agent-not-ready"} {
		tolerations = append(tolerations, fields{"key": key, "operator": "Exists"})
	}
	open := slices.DeleteFunc(slices.Clone(c.Nodes), func(node plan.Node) bool { return node.Pool.Role == plan.Worker && len(node.Pool.Taints) > 0 })
	return fields{"rollOutPods": true, "replicas": min(2, len(open)), "tolerations": tolerations}
}

// APIBeforeServices is the environment of a pod on the host network that must not wait for Cilium to reach the API.
func APIBeforeServices(c *plan.Cluster) []any {
	if !c.Addons.On[plan.Cilium] {
		return []any{}
	}
	return []any{Env("KUBERNETES_SERVICE_HOST", kubePrismHost), Env("KUBERNETES_SERVICE_PORT", strconv.Itoa(constants.DefaultKubePrismPort))}
}
