package plan

// Protocol is an IP protocol, spelt as the clouds spell it.
type Protocol string

// The protocols that rules use.
const (
	TCP Protocol = "tcp"
	UDP Protocol = "udp"
)

// Rule admits one flow from the nodes of one role to those of another.
type Rule struct {
	// Name is unique and part of a resource's name, so it must never change.
	Name                string
	Description         string
	From, To            Role
	Protocol            Protocol
	FirstPort, LastPort int
}

type flow struct {
	name, description   string
	from, to            []Role
	protocol            Protocol
	firstPort, lastPort int
}

// NodeRules returns the flows between nodes, in each of their families. Those from balancers and people belong to the endpoint.
func (c *Cluster) NodeRules() []Rule {
	controlPlanes, all := []Role{ControlPlane}, Roles
	flows := []flow{
		{"talos", "Talos API, proxied by control planes", controlPlanes, all, TCP, TalosPort, TalosPort},
		{"trustd", "Certificate requests of workers", []Role{Worker}, controlPlanes, TCP, 50001, 50001},
		{"kubernetes", "Kubernetes API", all, controlPlanes, TCP, KubernetesPort, KubernetesPort},
		{"etcd", "etcd clients and peers", controlPlanes, controlPlanes, TCP, 2379, 2380},
		{"kubelet", "Kubelet API, for API servers and metrics", all, all, TCP, 10250, 10250},
	}
	if c.Addons.On[Cilium] {
		flows = append(flows,
			flow{"cilium", "Cilium VXLAN", all, all, UDP, 8472, 8472},
			flow{"cilium-health", "Cilium health checks and Hubble", all, all, TCP, 4240, 4244})
	} else {
		flows = append(flows, flow{"flannel", "Flannel VXLAN", all, all, UDP, 4789, 4789})
	}

	var rules []Rule
	for _, f := range flows {
		for _, to := range f.to {
			for _, from := range f.from {
				rules = append(rules, Rule{
					Name:        f.name + "-" + string(from) + "-to-" + string(to),
					Description: f.description,
					From:        from, To: to,
					Protocol: f.protocol, FirstPort: f.firstPort, LastPort: f.lastPort,
				})
			}
		}
	}
	return rules
}
