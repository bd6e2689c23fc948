package machineconfig

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/hatalos/pulumi-hatalos/internal/talosversion"
)

// tooNew finds what the cluster's Talos cannot read. A cloud machine with such a config never opens its API, so
// nothing could repair it.
func (c Cluster) tooNew(base, cfg config.Provider) (found []fault) {
	talos := c.Plan.Talos
	check := func(name string, added talosversion.Change) {
		if talos.Major != 0 && !added.In(talos) {
			found = append(found, fault{text: fmt.Sprintf("Talos %s does not know %s, which came with 1.%d; remove it, or raise talosVersion", talos, name, added)})
		}
	}
	own := kindsOf(base)
	for _, kind := range kindsOf(cfg) {
		if !slices.Contains(own, kind) {
			check(kind, talosversion.KindAdded(kind))
		}
	}
	if setsUKICmdline(cfg) && !setsUKICmdline(base) {
		check("machine.install.grubUseUKICmdline", talosversion.UKICmdline)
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
