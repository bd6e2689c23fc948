package liveconfig

import (
	"maps"
	"slices"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// Withdrawn returns a control plane's config as YAML, changed so that no client reaches the node. It has no shared
// address, in either of its forms, and its API server listens only to the node itself.
func (c *Config) Withdrawn() (string, error) {
	patched, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		hideAPIServer(raw.ClusterConfig)
		dropVIPs(raw.MachineConfig.MachineNetwork)
		return nil
	})
	if err != nil {
		return "", errUnreadable
	}
	provider, err := container.New(slices.DeleteFunc(patched.Documents(), func(document talosconfig.Document) bool {
		return document.Kind() == network.Layer2VIPKind
	})...)
	if err != nil {
		return "", errUnreadable
	}
	text, err := encode(provider)
	return string(text), err
}

func hideAPIServer(cluster *v1alpha1.ClusterConfig) {
	if cluster.APIServerConfig == nil {
		cluster.APIServerConfig = &v1alpha1.APIServerConfig{}
	}
	flags := map[string]string{}
	maps.Copy(flags, cluster.APIServerConfig.ExtraArgsConfig)
	flags["bind-address"], flags["endpoint-reconciler-type"] = "127.0.0.1", "none"
	cluster.APIServerConfig.ExtraArgsConfig = flags
}

func dropVIPs(settings *v1alpha1.NetworkConfig) {
	if settings == nil {
		return
	}
	for _, device := range settings.NetworkInterfaces { //nolint:staticcheck // Older contracts have no other form.
		device.DeviceVIPConfig = nil
		for _, vlan := range device.DeviceVlans {
			vlan.VlanVIP = nil
		}
	}
}
