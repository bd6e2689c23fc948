package machineconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"go.yaml.in/yaml/v4"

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
	if cni := cfg.RawV1Alpha1().ClusterConfig.ClusterNetwork; cni != nil && cni.CNI != nil && cni.CNI.CNIFlannel != nil &&
		cni.CNI.CNIFlannel.FlannelKubeNetworkPoliciesEnabled != nil {
		check("Flannel's kubeNetworkPoliciesEnabled", talosversion.FlannelPolicies)
	}
	if hasFlagList(cfg) {
		check("a list of values for a flag in extraArgs", talosversion.RepeatedFlags)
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

func hasFlagList(cfg config.Provider) bool {
	raw := cfg.RawV1Alpha1()
	k := raw.ClusterConfig
	for _, args := range []v1alpha1.Args{
		orZero(raw.MachineConfig.MachineKubelet).KubeletExtraArgs, orZero(k.APIServerConfig).ExtraArgsConfig,
		orZero(k.ControllerManagerConfig).ExtraArgsConfig, orZero(k.SchedulerConfig).ExtraArgsConfig,
		orZero(k.ProxyConfig).ExtraArgsConfig, orZero(k.EtcdConfig).EtcdExtraArgs,
	} {
		for _, value := range args {
			// Only the encoding tells a list of one from its value.
			encoded, _ := value.MarshalYAML()
			if node, ok := encoded.(*yaml.Node); ok && node.Kind == yaml.SequenceNode {
				return true
			}
		}
	}
	return false
}

// orZero makes a section that a config lacks read like an empty one. What is written to that is lost.
func orZero[T any](section *T) *T { return cmp.Or(section, new(T)) }
