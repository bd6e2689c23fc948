package addons

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/bindings/kubernetes"
	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// ingress runs a controller on the own addresses of the public nodes, so it needs no load balancer.
func ingress(c *plan.Cluster, address pulumi.StringOutput) Addon {
	var names []string
	for _, pool := range c.Addons.Ingress.Pools {
		names = append(names, pool.Name)
	}
	inPools := fields{"matchExpressions": []any{fields{"key": machineconfig.PoolLabel, "operator": "In", "values": names}}}
	affinity := fields{"nodeAffinity": fields{"requiredDuringSchedulingIgnoredDuringExecution": fields{"nodeSelectorTerms": []any{inPools}}}}
	tolerations := tolerate(c.Addons.Ingress.Pools)

	name, other, source, values := "traefik", "ingress-nginx", traefikChart, fields{
		"deployment": fields{"kind": "DaemonSet"},
		// A new pod cannot start beside the old one, which holds the ports.
		"updateStrategy": fields{"rollingUpdate": fields{"maxUnavailable": 1, "maxSurge": 0}},
		"ports":          fields{"web": fields{"hostPort": plan.HTTPPort}, "websecure": fields{"hostPort": plan.HTTPSPort}},
		"service":        fields{"spec": fields{"type": "ClusterIP"}},
		"ingressClass":   fields{"name": "traefik"},
		"providers": fields{"kubernetesIngress": fields{
			// Unfiltered, it would also serve the classes of other Traefiks, such as the control planes' own.
			"ingressClass": "traefik",
			// Without an address it writes no status, for which Pulumi would wait on every Ingress.
			"publishedService": fields{"enabled": false}, "ingressEndpoint": fields{"ip": address},
		}},
		"global":   fields{"checkNewVersion": false},
		"affinity": affinity, "tolerations": tolerations,
	}
	if c.Addons.Ingress.Controller == plan.Nginx {
		name, other, source, values = other, name, nginxChart, fields{"controller": fields{
			"kind":                 "DaemonSet",
			"hostPort":             fields{"enabled": true},
			"service":              fields{"type": "ClusterIP"},
			"publishService":       fields{"enabled": false},
			"ingressClassResource": fields{"default": true},
			"admissionWebhooks":    fields{"patch": fields{"tolerations": tolerations}},
			"affinity":             affinity, "tolerations": tolerations,
		}}
	}
	controller := source.Release(c, name, name, values)
	controller.Succeeds = other // It holds the host ports.
	return Addon{Parts: []Part{
		// Pod Security allows host ports at no other level.
		Object(name, kubernetes.Namespace(name, kubernetes.Privileged)),
		controller,
	}}
}
