package desired

import (
	"cmp"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
	"github.com/hatalos/pulumi-hatalos/internal/talosclient"
)

// Access is the operator's way to a cluster.
type Access struct {
	Authorities pki.Authorities `json:"authorities"`
	// Replaced are trusted too, but only by the rollout that takes them out of use.
	Replaced pki.Replaced `json:"-"`
	// TalosHosts lead to control planes, which proxy to the rest. One may be a balancer.
	TalosHosts []string `json:"talosHosts"`
	// KubernetesURL is the endpoint as the operator reaches it; InternalURL as the nodes do.
	KubernetesURL string    `json:"kubernetesUrl"`
	InternalURL   string    `json:"internalUrl"`
	Kind          plan.Kind `json:"kind"`
	// SpareURLs serve while KubernetesURL does not: those of the other control planes, or of other regions' VIPs.
	SpareURLs []string `json:"spareUrls,omitempty"`
	// AtControlPlanes says that the operator calls the control planes' own public addresses, and never a VIP.
	AtControlPlanes bool `json:"atControlPlanes,omitempty"`
	// Filtered says that an allow-list stands between the operator and the endpoint.
	Filtered bool `json:"filtered,omitempty"`
	// Metal says that every node is reached at its own address, and may be in maintenance mode.
	Metal bool `json:"metal,omitempty"`
}

// InternalURLOf returns the endpoint as a node reaches it.
func (a Access) InternalURLOf(node Node) string { return cmp.Or(node.InternalURL, a.InternalURL) }

// Talos returns a client of the Talos API. It dials nothing yet.
func (a Access) Talos() (*talosclient.Client, error) {
	return talosclient.New(talosclient.Config{Authorities: a.Authorities, Replaced: a.Replaced.Talos, Hosts: a.TalosHosts, Direct: a.Metal})
}

// Kubernetes returns a client of the Kubernetes API, which falls back on the further URLs. It dials nothing yet.
func (a Access) Kubernetes(further ...string) (*kube.Client, error) {
	return kube.New(a.Authorities, slices.Concat([]string{a.KubernetesURL}, a.SpareURLs, further), a.Replaced.Kubernetes...)
}
