package machineconfig

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
)

// laterKinds lists the documents that machinery knows and Talos 1.9 does not, by the minor version that brought them.
var laterKinds = map[uint64][]string{
	10: {"EthernetConfig", "PCIDriverRebindConfig", "UserVolumeConfig"},
	11: {"ExistingVolumeConfig", "RawVolumeConfig", "SwapVolumeConfig", "ZswapConfig"},
	12: {
		"BondConfig", "BridgeConfig", "DHCPv4Config", "DHCPv6Config", "DummyLinkConfig", "HCloudVIPConfig", "HostnameConfig",
		"Layer2VIPConfig", "LinkAliasConfig", "LinkConfig", "OOMConfig", "RegistryAuthConfig", "RegistryMirrorConfig",
		"RegistryTLSConfig", "ResolverConfig", "StaticHostConfig", "TimeSyncConfig", "VLANConfig", "WireguardConfig",
	},
}

// tooNew finds what the cluster's Talos cannot read. A cloud machine with such a config never opens its API, so
// nothing could repair it.
func (c Cluster) tooNew(base, cfg config.Provider) (found []fault) {
	talos := c.Plan.Talos
	check := func(name string, since uint64) {
		if talos.Major != 0 && talos.Minor < since {
			found = append(found, fault{text: fmt.Sprintf("Talos %s does not know %s, which came with 1.%d; remove it, or raise talosVersion", talos, name, since)})
		}
	}
	own := kindsOf(base)
	for _, kind := range kindsOf(cfg) {
		for since, kinds := range laterKinds {
			if slices.Contains(kinds, kind) && !slices.Contains(own, kind) {
				check(kind, since)
			}
		}
	}
	if setsUKICmdline(cfg) && !setsUKICmdline(base) {
		check("machine.install.grubUseUKICmdline", 12)
	}
	return found
}

func kindsOf(cfg config.Provider) (kinds []string) {
	for _, document := range cfg.Documents() {
		kinds = append(kinds, document.Kind())
	}
	return kinds
}

func setsUKICmdline(cfg config.Provider) bool {
	install := cfg.RawV1Alpha1().MachineConfig.MachineInstall
	return install != nil && install.InstallGrubUseUKICmdline != nil
}
