package machineconfig

import (
	"reflect"
	"sync"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// standInHostname is no node's, so that a patch which suits only one node's name fails on it.
const standInHostname = "stand-in.invalid"

// Renderer gives the same configs as [Cluster.Render], but applies and checks patches only once for the workers of a
// pool that differ in nothing but their names and links.
type Renderer struct {
	cluster Cluster

	// mu also keeps hundreds of renderings from holding their memory at once.
	mu     sync.Mutex
	models map[*plan.Pool]model
}

// model is a worker's config under the stand-in name. After a fault, patched is nil.
type model struct{ base, patched config.Provider }

// NewRenderer returns a renderer that is safe for concurrent use.
func NewRenderer(cluster Cluster) *Renderer {
	return &Renderer{cluster: cluster, models: map[*plan.Pool]model{}}
}

// Render is [Cluster.Render].
func (r *Renderer) Render(node Node) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cluster.render(node, r.patched)
}

func (r *Renderer) patched(c Cluster, node Node) (config.Provider, error) {
	if node.Plan.Pool.Role != plan.Worker || len(node.Plan.OwnPatches()) > 0 {
		return c.patched(node)
	}
	standIn := node
	standIn.Plan.Hostname = standInHostname
	base, err := c.base(standIn)
	if err != nil {
		return c.patched(node)
	}
	shared, known := r.models[node.Plan.Pool]
	if !known {
		shared.base = base
		if patched, err := c.patched(standIn); err == nil {
			shared.patched = patched
		}
		r.models[node.Plan.Pool] = shared
	}
	if shared.patched == nil || !reflect.DeepEqual(base.Documents(), shared.base.Documents()) {
		return c.patched(node)
	}
	return renamed(shared.patched, node.Plan.Hostname)
}

// renamed replaces the stand-in name, in either of a config's forms.
func renamed(cfg config.Provider, hostname string) (config.Provider, error) {
	documents := cfg.Clone().Documents()
	for _, document := range documents {
		switch d := document.(type) {
		case *network.HostnameConfigV1Alpha1:
			if d.ConfigHostname == standInHostname {
				d.ConfigHostname = hostname
			}
		case *v1alpha1.Config:
			if settings := d.MachineConfig.MachineNetwork; settings != nil && settings.NetworkHostname == standInHostname { //nolint:staticcheck // the only form before contract 1.12
				settings.NetworkHostname = hostname //nolint:staticcheck // as above
			}
		}
	}
	return container.New(documents...)
}
