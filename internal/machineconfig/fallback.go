package machineconfig

import (
	"net"
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

// ControlPlanesHost is the name by which a worker behind a VIP calls the API. Only its own hosts file has it.
const ControlPlanesHost = "control-planes.hatalos.internal"

// NeedsFallback reports whether a pool's nodes could have the VIP as their only way to the API. After its holder
// crashes, the VIP is nobody's for longer than a Node stays Ready. Placed pools require the discovery service, through
// which KubePrism learns the other ways.
func NeedsFallback(cluster *plan.Cluster, pool *plan.Pool) bool {
	return cluster.Endpoint.Kind.Shared && pool.Role == plan.Worker && pool.Placement == nil
}

// withFallback gives a worker a name for the VIP and all the control planes, whose addresses KubePrism tries in turn.
// Without KubePrism, the kubelet would look for that name in the API server's certificate.
func (c Cluster) withFallback(cfg config.Provider) (config.Provider, error) {
	if len(c.ControlPlanes) == 0 || !cfg.Machine().Features().KubePrism().Enabled() {
		return cfg, nil
	}
	endpoint := *cfg.Cluster().Endpoint()
	endpoint.Host = net.JoinHostPort(ControlPlanesHost, endpoint.Port())
	addresses := slices.SortedFunc(slices.Values(append([]netip.Addr{c.Endpoint.VIP}, c.ControlPlanes...)), netip.Addr.Compare)
	return cfg.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		raw.ClusterConfig.ControlPlane.Endpoint = &v1alpha1.Endpoint{URL: &endpoint}
		hosts := &networkSection(raw.MachineConfig).ExtraHostEntries //nolint:staticcheck // the one form that every contract reads
		for _, address := range addresses {
			*hosts = append(*hosts, &v1alpha1.ExtraHost{HostIP: address.String(), HostAliases: []string{ControlPlanesHost}})
		}
		return nil
	})
}
