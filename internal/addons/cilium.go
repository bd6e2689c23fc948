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
		// Two operators refuse to share a node.
		"operator": fields{"rollOutPods": true, "replicas": min(2, len(c.Nodes))},
	}
	if !ipv4 {
		values["underlayProtocol"] = "ipv6"
	}
	return Addon{Foundation: true, Parts: []Part{ciliumChart.Release(c, metav1.NamespaceSystem, "cilium", values)}}
}

// APIBeforeServices is the environment of a pod on the host network that must not wait for Cilium to reach the API.
func APIBeforeServices(c *plan.Cluster) []any {
	if !c.Addons.On[plan.Cilium] {
		return []any{}
	}
	return []any{Env("KUBERNETES_SERVICE_HOST", kubePrismHost), Env("KUBERNETES_SERVICE_PORT", strconv.Itoa(constants.DefaultKubePrismPort))}
}
