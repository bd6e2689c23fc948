package liveconfig

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"

	"github.com/hatalos/pulumi-hatalos/internal/machineconfig"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

// BeyondAdoption is [Reverted] for a node that something else has configured. It leaves out what the package gives every
// node, none of which restarts anything.
func BeyondAdoption(live, known, next *Config, nodeName string) []string {
	added := []string{"machine.nodeLabels." + machineconfig.PoolLabel, "machine.install.image"}
	allow := func(holds bool, paths ...string) {
		if holds {
			added = append(added, paths...)
		}
	}
	before, after := live.provider.Machine(), next.provider.Machine()
	hostname := next.provider.NetworkHostnameConfig()
	allow(hostname != nil && hostname.Hostname() == nodeName, "machine.network.hostname", network.HostnameKind)
	allow(live.values["machine.install"] == "", "machine.install")
	allow(!slices.ContainsFunc(before.Security().CertSANs(), func(san string) bool { return !slices.Contains(after.Security().CertSANs(), san) }), "machine.certSANs")
	allow(!next.ControlPlane(), "cluster.clusterName")
	allow(!next.ControlPlane() && next.provider.Cluster().Endpoint().Hostname() == machineconfig.ControlPlanesHost, "cluster.controlPlane.endpoint")
	allow(slices.Equal(live.ownHosts(), next.ownHosts()), "machine.network.extraHostEntries")

	return changesWhere(live, next, func(path string) bool {
		return known.values[path] == next.values[path] && !slices.ContainsFunc(added, func(addition string) bool {
			return problem.Within(path, addition) || problem.Within(addition, path)
		})
	})
}

// ownHosts lists the entries of the hosts file, less the package's.
func (c *Config) ownHosts() (entries []string) {
	for _, host := range c.provider.NetworkStaticHostConfig() {
		if !slices.Contains(host.Aliases(), machineconfig.ControlPlanesHost) {
			entries = append(entries, fmt.Sprint(host.IP(), host.Aliases()))
		}
	}
	return entries
}

// Provider returns the config in machinery's form. The caller must not change it.
func (c *Config) Provider() config.Provider { return c.provider }
