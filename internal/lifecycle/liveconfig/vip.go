package liveconfig

import (
	"slices"

	talosconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/types/network"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// WithoutVIPs returns the config as YAML with no shared address, in either of its forms.
func (c *Config) WithoutVIPs() (string, error) {
	patched, err := c.provider.PatchV1Alpha1(func(raw *v1alpha1.Config) error {
		if raw.MachineConfig.MachineNetwork == nil {
			return nil
		}
		for _, device := range raw.MachineConfig.MachineNetwork.NetworkInterfaces { //nolint:staticcheck // Older contracts have no other form.
			device.DeviceVIPConfig = nil
			for _, vlan := range device.DeviceVlans {
				vlan.VlanVIP = nil
			}
		}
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
